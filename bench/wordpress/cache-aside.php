<?php

// A page cache in memcached, read before any of WordPress is loaded. A page is good until one of its keys is purged.

declare(strict_types=1);

require_once __DIR__ . '/keys.php';

if ($_SERVER['REQUEST_METHOD'] === 'GET' && !$_COOKIE && !isset($_SERVER['HTTP_X_STOKER'])) {
    $key = 'page:' . md5($_SERVER['REQUEST_URI']);
    $stored = memcached()->get($key);
    if ($stored && max([0, ...memcached()->getMulti($stored['keys'])]) < $stored['read_at']) {
        exit($stored['body']);
    }
    $readAt = hrtime(true);
    $_SERVER['HTTP_X_STOKER'] = '1';  // Asks the plugin for the page's tags.
    ob_start(function (string $body) use ($key, $readAt): string {
        memcached()->set($key, ['body' => $body, 'keys' => page_keys(), 'read_at' => $readAt]);
        return $body;
    });
}
require $_SERVER['DOCUMENT_ROOT'] . '/index.php';
