<?php

// Turns stoker's overlap of tags into equality of keys, so that the baselines purge as precisely as stoker rebuilds.

declare(strict_types=1);

/** @return list<string> `a`, `a/b` and `a/b/c` for `a/b/c`. */
function leading_parts(string $tag): array
{
    return str_contains($tag, '/') ? [...leading_parts(dirname($tag)), $tag] : [$tag];
}

/**
 * @param list<string> $tags
 * @return list<string>
 */
function keys_of(array $tags, string $whole, string $part): array
{
    $keys = [];
    foreach ($tags as $tag) {
        array_push($keys, "$whole:$tag", ...array_map(fn (string $each): string => "$part:$each", leading_parts($tag)));
    }
    return array_values(array_unique($keys));
}

/** @return list<string> For the page that is being sent. */
function page_keys(): array
{
    $header = current(preg_grep('/^Surrogate-Key:/', headers_list()));
    return keys_of(array_slice(explode(' ', (string) $header), 1), 'is', 'under');
}

/**
 * @param list<string> $tags
 * @return list<string>
 */
function event_keys(array $tags): array
{
    return keys_of($tags, 'under', 'is');
}

function memcached(): Memcached
{
    $cache = new Memcached('kept');
    if (!$cache->getServerList()) {
        $cache->setOptions([Memcached::OPT_COMPRESSION => false, Memcached::OPT_TCP_NODELAY => true]);
        $cache->addServer('127.0.0.1', (int) getenv('MEMCACHED_PORT'));
    }
    return $cache;
}
