<?php

// Has the Gearman workers build every page, and waits for them.
// Usage: php gearman-rebuild.php ADDRESS

declare(strict_types=1);

require __DIR__ . '/app.php';

const PAGES_PER_JOB = 200;

$client = new GearmanClient();
$client->addServers($argv[1]);
$ids = database()->query('SELECT id FROM articles ORDER BY id')->fetchAll(PDO::FETCH_COLUMN);
foreach (array_chunk($ids, PAGES_PER_JOB) as $chunk) {
    $client->addTask('range', $chunk[0] . ' ' . end($chunk));
}
if (!$client->runTasks()) {
    throw new RuntimeException($client->error());
}
