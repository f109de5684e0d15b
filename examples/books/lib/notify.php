<?php

// Tells stoker what changed, from a script.

declare(strict_types=1);

namespace Books;

use Stoker\StokerError;

require_once __DIR__ . '/autoload.php';

/**
 * Returns once everything that the tags touch is in the cache. Call it after the commit.
 *
 * @param list<string> $tags
 */
function notify(array $tags, int $timeoutMs = 30000): void
{
    try {
        stoker($timeoutMs / 1000)->changed($tags, wait: true);
    } catch (StokerError $error) {
        throw $error->reason === 'unreachable'
            ? new \RuntimeException('stoker did not answer; is `stoker run` running?', previous: $error)
            : $error;
    }
}
