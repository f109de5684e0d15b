<?php

// The usual warm-up script, with one query and one `set` for each page.

declare(strict_types=1);

require __DIR__ . '/app.php';

$db = database();
$cache = cache();
foreach ($db->query('SELECT id FROM articles')->fetchAll(PDO::FETCH_COLUMN) as $id) {
    build($db, $cache, $id);
}
