<?php

// Serves the files that stoker wrote. For PHP's own server: php -S 127.0.0.1:8000 -t public public/index.php

declare(strict_types=1);

namespace Articles;

use Stoker\Client;
use Stoker\Entry;
use Stoker\FileStore;
use Stoker\Reader;
use Stoker\StokerError;
use Stoker\View;

require __DIR__ . '/../../../clients/php/autoload.php';

// Each view's key, as in stoker.toml, and its content type.
const VIEWS = [
    'front' => ['/', 'text/html'],
    'article' => ['/article/{id}', 'text/html'],
    'category' => ['/category/{slug}/{page}', 'text/html'],
    'feed' => ['/feed.atom', 'application/atom+xml'],
    'sitemap' => ['/sitemap-{part}.xml', 'application/xml'],
    'sitemaps' => ['/sitemap.xml', 'application/xml'],
];
const VARIABLES = [
    '.' => '\.',
    '{id}' => '(?<id>[1-9]\d{0,8})',
    '{slug}' => '(?<slug>[a-z0-9-]{1,64})',
    '{page}' => '(?<page>[1-9]\d{0,8})',
    '{part}' => '(?<part>0|[1-9]\d{0,8})',
];

function entryAt(string $path): ?Entry
{
    foreach (VIEWS as $name => [$key]) {
        if (preg_match('~^' . strtr($key, VARIABLES) . '$~D', $path, $params)) {
            return (new View($name, $key))->entry($params);
        }
    }
    return null;
}

$path = explode('?', $_SERVER['REQUEST_URI'])[0];
if ($path === '/style.css') {
    return false;
}

// A miss asks stoker for the page, so this site needs no database connection.
$reader = new Reader(
    new FileStore(getenv('PAGES_DIR') ?: dirname(__DIR__) . '/pages', 'sha1'),
    new Client(getenv('STOKER_EVENTS') ?: 'tcp://127.0.0.1:7557', timeout: 3.0, waitTimeout: 10.0),
);
try {
    $entry = entryAt($path);
    $page = $entry ? $reader->get($entry) : null;
    [$status, $type, $body] = $page === null
        ? [404, 'text/plain', "There is no such page.\n"]
        : [200, VIEWS[$entry->view->name][1], $page];
} catch (StokerError $error) {
    error_log("stoker: {$error->getMessage()}");
    [$status, $type, $body] = [503, 'text/plain', "This page is not ready. Try again soon.\n"];
}
header("Content-Type: $type; charset=utf-8", response_code: $status);
echo $body;
