<?php

// Loads the site's code and stoker's client.

declare(strict_types=1);

namespace Books;

require_once __DIR__ . '/../../../clients/php/autoload.php';
require_once __DIR__ . '/connect.php';

spl_autoload_register(static function (string $class): void {
    if (preg_match('/^Books\\\\(\w+)$/D', $class, $match)) {
        require __DIR__ . "/$match[1].php";
    }
});
