<?php

// Opens the site's database and cache. The environment can point them away from stoker.toml's.

declare(strict_types=1);

namespace Books;

function database(): \PDO
{
    return new \PDO(
        getenv('DB_DSN') ?: 'sqlite:' . dirname(__DIR__) . '/site.db',
        getenv('DB_USER') ?: null,
        getenv('DB_PASSWORD') ?: null,
    );
}

function cache(): \Memcached
{
    [$host, $port] = explode(':', getenv('MEMCACHED') ?: '127.0.0.1:11211');
    $cache = new \Memcached();
    $cache->addServer($host, (int) $port);
    return $cache;
}
