<?php

declare(strict_types=1);

// These first lines are all that the site knows of stoker. They never write to memcached.
$fromStoker = hash_equals(getenv('STOKER_SECRET') ?: '1', $_SERVER['HTTP_X_STOKER'] ?? '');
$loggedIn = isset($_COOKIE[session_name()]);
if ($_SERVER['REQUEST_METHOD'] === 'GET' && !$fromStoker && !$loggedIn) {
    [$server, $port] = explode(':', getenv('MEMCACHED') ?: '127.0.0.1:11211');
    $cache = new Memcached();
    $cache->setOptions([Memcached::OPT_CONNECT_TIMEOUT => 1000, Memcached::OPT_POLL_TIMEOUT => 1000]);
    $cache->addServer($server, (int) $port);
    $page = $cache->get(md5(($_SERVER['HTTP_HOST'] ?? '') . $_SERVER['REQUEST_URI']));
    if (is_string($page)) {
        header('X-Stoker-Cache: hit');
        exit($page);
    }
}

require __DIR__ . '/../site.php';
