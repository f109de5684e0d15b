<?php

declare(strict_types=1);

namespace Stoker;

/**
 * Speaks to the scheduler's `http` listener, over a plain stream: many hosts lack curl and `allow_url_fopen`.
 *
 * @internal
 */
final class HttpTransport implements Transport
{
    private readonly string $socket;
    private readonly string $prefix;
    private readonly string $headers;

    public function __construct(private readonly string $address, #[\SensitiveParameter] ?string $token)
    {
        if (!preg_match('~^http(s?)://([\w.-]+|\[[\da-f:.]+\])(:\d+)?(/[\w./-]*)?$~Di', $address, $parts)) {
            throw new \InvalidArgumentException('write an HTTP address as http://HOST:PORT');
        }
        if ($token !== null && !preg_match('/^[!-~]+$/D', $token)) {
            throw new \InvalidArgumentException('the token must be printable ASCII, with no space or line end');
        }
        [, $tls, $host, $port, $path] = $parts + ['', '', '', '', ''];
        $this->socket = ($tls ? 'tls' : 'tcp') . "://$host" . ($port ?: ($tls ? ':443' : ':80'));
        $this->prefix = rtrim($path, '/');
        $this->headers = "Host: $host$port\r\nContent-Type: application/json\r\nConnection: close\r\n"
            . ($token === null ? '' : "Authorization: Bearer $token\r\n");
    }

    public function exchange(string $op, string $json, float $timeout, float $wait): string
    {
        // In HTTP/1.0 the reply is never chunked, and ends with the connection.
        $length = strlen($json);
        $request = "POST $this->prefix/v1/$op HTTP/1.0\r\n{$this->headers}Content-Length: $length\r\n\r\n$json";
        // The listener hangs up on a process that stalls before it sends. Sending twice is harmless.
        $deadline = null;
        for ($tries = 0, $response = ''; $tries < 3 && $response === ''; $tries++) {
            $stream = $this->connect($timeout);
            $response = $this->send($stream, $request, $deadline ??= hrtime(true) / 1e9 + $timeout + $wait);
        }
        return explode("\r\n\r\n", $response, 2)[1] ?? '';
    }

    /** @param resource $stream */
    private function send($stream, string $request, float $deadline): string
    {
        $this->limit($stream, $deadline);
        // A failed write is left to the read, which may find the reason.
        @fwrite($stream, $request);
        $response = '';
        do {
            $this->limit($stream, $deadline);
            $piece = @fread($stream, 65536);
            $response .= $piece;
        } while (!feof($stream) && ($piece !== false || stream_get_meta_data($stream)['timed_out']));
        return $response;
    }

    /** @return resource */
    private function connect(float $timeout)
    {
        // PHP gives the cause of a TLS failure only in its first warning.
        $warning = null;
        set_error_handler(static function (int $level, string $message) use (&$warning): bool {
            $warning ??= strtr($message, "\n", ' ');
            return true;
        });
        try {
            $stream = stream_socket_client($this->socket, $code, $cause, $timeout);
        } finally {
            restore_error_handler();
        }
        if ($stream === false) {
            $cause = $code ? "$cause; is the scheduler running?" : $warning;
            throw new StokerError('unreachable', "cannot reach $this->address: $cause");
        }
        return $stream;
    }

    /** @param resource $stream */
    private function limit($stream, float $deadline): void
    {
        $left = $deadline - hrtime(true) / 1e9;
        if ($left <= 0) {
            throw new StokerError('unreachable', "no answer from $this->address; is the scheduler running?");
        }
        stream_set_timeout($stream, 0, (int) ceil($left * 1e6));
    }
}
