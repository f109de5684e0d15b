<?php

declare(strict_types=1);

namespace Stoker;

/**
 * Carries one request to the scheduler, and its reply back.
 *
 * @internal
 */
interface Transport
{
    /**
     * @param float $timeout Seconds to connect, and again to be answered.
     * @param float $wait Further seconds for which the scheduler may hold the reply.
     * @throws StokerError
     */
    public function exchange(string $op, string $json, float $timeout, float $wait): string;
}
