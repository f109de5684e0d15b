<?php

declare(strict_types=1);

namespace Stoker;

/** Spells and checks tags. */
final class Tag
{
    private const MAX_BYTES = 1024;
    private const MAX_SEGMENTS = 32;

    /** Joins segments into a tag. A `/` or `%` inside one stays text. */
    public static function of(string|int ...$segments): string
    {
        $escape = static fn (string|int $text): string => strtr((string) $text, ['/' => '%2F', '%' => '%25']);
        return implode('/', array_map($escape, $segments));
    }

    /**
     * Refuses what the scheduler would, since the outbox has no way to answer.
     *
     * @internal
     * @param array<mixed> $tags
     * @return list<string>
     */
    public static function checked(array $tags): array
    {
        foreach ($tags as $tag) {
            if (!is_string($tag) || !preg_match('//u', $tag) || trim($tag, '/') === '') {
                throw new StokerError('bad_request', 'a tag must be a string in UTF-8 that is not empty');
            }
            if (strlen($tag) > self::MAX_BYTES || substr_count(trim($tag, '/'), '/') >= self::MAX_SEGMENTS) {
                $limits = sprintf('%d bytes and %d segments', self::MAX_BYTES, self::MAX_SEGMENTS);
                throw new StokerError('too_large', "a tag may have at most $limits");
            }
        }
        return array_values($tags);
    }
}
