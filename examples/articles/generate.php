<?php

// Fills an empty SQLite database with made-up articles. One seed always gives the same content.
// Usage: php generate.php [--articles=50000] [--seed=1]

declare(strict_types=1);

namespace Articles;

use Books\Prose;
use Random\Engine\Mt19937;
use Random\Randomizer;

require __DIR__ . '/../books/lib/Prose.php';

const FIRST_ARTICLE_AT = 1420070400;  // 2015-01-01
const CATEGORIES = [
    'Archives', 'Bridges', 'Cities', 'Engines', 'Food', 'Gardens', 'Harbours', 'Islands', 'Letters', 'Maps',
    'Markets', 'Music', 'Railways', 'Rivers', 'Signals', 'Theatre', 'Tides', 'Trade', 'Travel', 'Weather',
];

/** About 3 KB of Markdown. */
function body(Randomizer $random, Prose $prose): string
{
    $blocks = ["*{$prose->paragraph()}*"];
    for ($left = $random->getInt(2, 4); $left > 0; $left--) {
        array_push($blocks, "## {$prose->title()}", $prose->paragraph(), $prose->paragraph());
    }
    return implode("\n\n", $blocks);
}

$options = getopt('', ['articles:', 'seed:']);
$articles = filter_var($options['articles'] ?? 50000, FILTER_VALIDATE_INT, ['options' => ['min_range' => 1]]);
$seed = filter_var($options['seed'] ?? 1, FILTER_VALIDATE_INT);
if ($articles === false || $seed === false) {
    fwrite(STDERR, "--articles takes a number from 1 up, and --seed a whole number\n");
    exit(2);
}

$db = new \PDO(getenv('DB_DSN') ?: 'sqlite:' . __DIR__ . '/site.db');
if ($db->query('SELECT COUNT(*) FROM sqlite_master')->fetchColumn() > 0) {
    fwrite(STDERR, "the database is not empty; remove it to generate another\n");
    exit(2);
}
// So that stoker's reads never hold up an edit.
$db->exec('PRAGMA journal_mode = WAL');
$db->beginTransaction();
$db->exec(file_get_contents(__DIR__ . '/schema.sql'));

$insert = $db->prepare('INSERT INTO categories VALUES (?, ?, ?)');
foreach (CATEGORIES as $index => $name) {
    $insert->execute([$index + 1, strtolower($name), $name]);
}

$random = new Randomizer(new Mt19937($seed));
$prose = new Prose($random, 'en');
$insert = $db->prepare('INSERT INTO articles VALUES (?, ?, ?, ?, ?, ?, ?)');
$at = FIRST_ARTICLE_AT;
for ($id = 1; $id <= $articles; $id++) {
    $at += $random->getInt(600, 10800);
    // The lower of two draws, so that some categories are much larger than others.
    $category = min($random->getInt(1, count(CATEGORIES)), $random->getInt(1, count(CATEGORIES)));
    $insert->execute([$id, $category, (int) ($id % 200 === 0), $at, $at, $prose->title(), body($random, $prose)]);
}
$db->commit();

echo "$articles articles in ", count(CATEGORIES), " categories\n";
