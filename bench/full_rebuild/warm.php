<?php

// The baseline: the usual warm-up script, with one query and one `set` for each page.

declare(strict_types=1);

$db = new PDO(getenv('DB_DSN'), getenv('DB_USER'), getenv('DB_PASSWORD'), [PDO::ATTR_EMULATE_PREPARES => false]);
[$host, $port] = explode(':', getenv('MEMCACHED'));
$cache = new Memcached();
$cache->addServer($host, (int) $port);
// stoker stores the page as it is, so compressing would be extra work and give other bytes.
$cache->setOption(Memcached::OPT_COMPRESSION, false);

$select = $db->prepare('SELECT title, body FROM articles WHERE id = ?');
foreach ($db->query('SELECT id FROM articles')->fetchAll(PDO::FETCH_COLUMN) as $id) {
    $select->execute([$id]);
    [$title, $body] = array_map('htmlspecialchars', $select->fetch(PDO::FETCH_NUM));
    $page = "<!doctype html>\n<title>$title</title>\n<h1>$title</h1>\n<article id=\"a$id\">$body</article>\n";
    if (!$cache->set("article:$id", $page)) {
        throw new RuntimeException($cache->getResultMessage());
    }
}
