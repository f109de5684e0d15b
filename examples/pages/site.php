<?php

// The site as it was before stoker: a front page, and a page for each text file in content/.

declare(strict_types=1);

/** @return array<string, list<string>> Each article's paragraphs, the first being its title, by its path. */
function articles(): array
{
    $articles = [];
    foreach (glob(__DIR__ . '/content/*.txt') ?: [] as $file) {
        $text = preg_replace('/^\xEF\xBB\xBF/', '', (string) file_get_contents($file));
        $articles['/' . rawurlencode(basename($file, '.txt'))] = preg_split('/(\r?\n){2,}/', trim($text));
    }
    return $articles;
}

function page(string $title, string $html): string
{
    $title = htmlspecialchars($title);
    $time = gmdate('H:i:s');
    return <<<HTML
        <!doctype html>
        <html lang="en">
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width">
        <title>$title</title>
        <style>body { max-width: 36em; margin: 2em auto; padding: 0 1em; font: 18px/1.5 serif }</style>
        <h1>$title</h1>
        $html
        <footer><a href="/">Front page</a> · Rendered at $time UTC</footer>
        </html>
        HTML;
}

$articles = articles();
$path = explode('?', $_SERVER['REQUEST_URI'])[0];
if ($path === '/') {
    $items = '';
    foreach ($articles as $link => [$title]) {
        $items .= "<li><a href=\"$link\">" . htmlspecialchars($title) . '</a></li>';
    }
    echo page('Harbour News', "<ul>$items</ul>");
} elseif (isset($articles[$path])) {
    $paragraphs = array_map('htmlspecialchars', array_slice($articles[$path], 1));
    echo page($articles[$path][0], '<p>' . implode('</p><p>', $paragraphs) . '</p>');
} else {
    http_response_code(404);
    echo page('No such page', '');
}
