<?php

// Loads the client without Composer.

declare(strict_types=1);

spl_autoload_register(static function (string $class): void {
    if (preg_match('/^Stoker\\\\(\w+)$/D', $class, $match) && is_file(__DIR__ . "/src/$match[1].php")) {
        require __DIR__ . "/src/$match[1].php";
    }
});
