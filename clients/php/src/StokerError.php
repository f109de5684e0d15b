<?php

declare(strict_types=1);

namespace Stoker;

/** The scheduler, the outbox or a store did not do what was asked. */
final class StokerError extends \RuntimeException
{
    /** Whether the scheduler surely has the event, and only the wait for its builds failed. */
    public readonly bool $kept;

    /** @param string $reason One of the protocol's error codes, or `unreachable`. */
    public function __construct(public readonly string $reason, string $message, ?\Throwable $previous = null)
    {
        parent::__construct($message, 0, $previous);
        $this->kept = $reason === 'timeout' || $reason === 'build_failed';
    }
}
