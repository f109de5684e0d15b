<?php

declare(strict_types=1);

namespace Stoker;

/** One key of one view. `View::entry` makes it. */
final class Entry
{
    /**
     * @param array<string, string> $params
     * @param string $key As the store sees it: after `hash_key`.
     */
    public function __construct(
        public readonly View $view,
        public readonly array $params,
        public readonly string $key,
    ) {
    }
}
