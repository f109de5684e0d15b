<?php

// Tells stoker what changed.

declare(strict_types=1);

namespace Books;

/**
 * Returns once everything that the tags touch is in the cache. Call it after the commit.
 *
 * @param list<string> $tags
 */
function notify(array $tags, int $timeoutMs = 30000): void
{
    $socket = new \ZMQSocket(new \ZMQContext(), \ZMQ::SOCKET_REQ);
    // Without these two, PHP would hang for as long as the scheduler is down.
    $socket->setSockOpt(\ZMQ::SOCKOPT_LINGER, 0);
    $socket->setSockOpt(\ZMQ::SOCKOPT_RCVTIMEO, $timeoutMs + 1000);
    $socket->connect(getenv('STOKER_EVENTS') ?: 'tcp://127.0.0.1:7557');

    $request = ['op' => 'notify', 'tags' => $tags, 'wait' => true, 'timeout_ms' => $timeoutMs];
    $frame = $socket->send(json_encode($request, JSON_THROW_ON_ERROR))->recv();
    if ($frame === false) {
        throw new \RuntimeException('stoker did not answer; is `stoker run` running?');
    }
    $reply = json_decode($frame, true, flags: JSON_THROW_ON_ERROR);
    if (!$reply['ok']) {
        throw new \RuntimeException("stoker: {$reply['error']['message']}");
    }
}
