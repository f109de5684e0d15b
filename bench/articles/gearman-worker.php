<?php

// A Gearman worker. A job is one page, or a range of pages for one query and one setMulti.
// Usage: php gearman-worker.php ADDRESS

declare(strict_types=1);

require __DIR__ . '/app.php';

$db = database();
$cache = cache();
$select = $db->prepare('SELECT id, title, body FROM articles WHERE id BETWEEN ? AND ?');

$worker = new GearmanWorker();
$worker->addServers($argv[1]);
$worker->addFunction('page', function (GearmanJob $job) use ($db, $cache): string {
    build($db, $cache, (int) $job->workload());
    return '';
});
$worker->addFunction('range', function (GearmanJob $job) use ($select, $cache): string {
    $select->execute(explode(' ', $job->workload()));
    $pages = [];
    foreach ($select->fetchAll(PDO::FETCH_NUM) as [$id, $title, $body]) {
        $pages["article:$id"] = page($id, escapeFast($title), escapeFast($body));
    }
    return $cache->setMulti($pages) ? '' : throw new RuntimeException($cache->getResultMessage());
});
while ($worker->work()) {
    continue;
}
