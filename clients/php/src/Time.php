<?php

declare(strict_types=1);

namespace Stoker;

/**
 * Reads the time of an event.
 *
 * @internal
 */
final class Time
{
    /** Unix seconds, rounded up: an event that fired early would find nothing changed. */
    public static function seconds(\DateTimeInterface|int $at): int
    {
        return is_int($at) ? $at : $at->getTimestamp() + ((int) $at->format('u') > 0 ? 1 : 0);
    }
}
