<?php

declare(strict_types=1);

namespace Stoker;

/** Fills in the marks of a shared page, such as `{4bm}`, for one reader. */
final class Anchors
{
    /**
     * One pass: what is inserted is never searched. It is inserted as it is, so escape any user's text in it.
     *
     * @param array<string, string|array<int, string>|\Closure(int): ?string> $fillers By the mark's name: one
     *     text for every number, texts by number, or a function of it. Marks with other names are left alone.
     */
    public static function fill(string $page, array $fillers): string
    {
        foreach (array_keys($fillers) as $name) {
            if (!preg_match('/^[A-Za-z_]+$/D', (string) $name)) {
                throw new \InvalidArgumentException('an anchor\'s name is letters and _, such as "bm" for {4bm}');
            }
        }
        $fill = static function (array $mark) use ($fillers): string {
            $filler = $fillers[$mark[2]] ?? $mark[0];
            return (string) match (true) {
                is_string($filler) => $filler,
                is_array($filler) => $filler[(int) $mark[1]] ?? '',
                default => $filler((int) $mark[1]),
            };
        };
        return preg_replace_callback('/\{([0-9]{1,18})([A-Za-z_]++)\}/', $fill, $page);
    }
}
