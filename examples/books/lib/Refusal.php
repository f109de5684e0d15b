<?php

// A request that the site turns down. The code is the HTTP status; the message is for the visitor.

declare(strict_types=1);

namespace Books;

final class Refusal extends \RuntimeException
{
    public static function notFound(): self
    {
        return new self('There is no such page.', 404);
    }
}
