<?php

// Opens the site's database, cache and scheduler. The environment can point them away from stoker.toml's.

declare(strict_types=1);

namespace Books;

use Stoker\Client;

function database(): \PDO
{
    return new \PDO(
        getenv('DB_DSN') ?: 'sqlite:' . dirname(__DIR__) . '/site.db',
        getenv('DB_USER') ?: null,
        getenv('DB_PASSWORD') ?: null,
    );
}

function cacheAddress(): string
{
    return getenv('MEMCACHED') ?: '127.0.0.1:11211';
}

function cache(): \Memcached
{
    [$host, $port] = explode(':', cacheAddress());
    $cache = new \Memcached();
    $cache->addServer($host, (int) $port);
    return $cache;
}

function stoker(float $waitSeconds = 10.0): Client
{
    return new Client(getenv('STOKER_EVENTS') ?: 'tcp://127.0.0.1:7557', timeout: 3.0, waitTimeout: $waitSeconds);
}
