<?php

// The fastest warm-up in PHP: one streamed query, and pipelined writes whose success is never checked.

declare(strict_types=1);

require __DIR__ . '/app.php';

$db = database();
$db->setAttribute(PDO::MYSQL_ATTR_USE_BUFFERED_QUERY, false);
$cache = cache();
$cache->setOptions([Memcached::OPT_NOREPLY => true, Memcached::OPT_BUFFER_WRITES => true]);

foreach ($db->query('SELECT id, title, body FROM articles', PDO::FETCH_NUM) as [$id, $title, $body]) {
    $cache->set("article:$id", page($id, escapeFast($title), escapeFast($body)));
}
// Answered only once memcached has taken every write.
$cache->get("article:$id");
