<?php

// What the site answers.

declare(strict_types=1);

namespace Books;

final class Response
{
    /** @param list<string> $headers */
    public function __construct(
        private string $body,
        private int $status = 200,
        private array $headers = ['Content-Type: text/html; charset=utf-8'],
    ) {
    }

    public static function redirect(string $path): self
    {
        return new self('', 303, ["Location: $path"]);
    }

    public function send(): void
    {
        http_response_code($this->status);
        foreach ($this->headers as $header) {
            header($header);
        }
        echo $this->body;
    }
}
