<?php

/**
 * Plugin Name: stoker
 * Description: Tags each page with what it showed, and tells stoker what changed.
 * Version: 0.1.0
 * Requires at least: 6.1
 * Requires PHP: 8.1
 * License: MIT
 */

declare(strict_types=1);

namespace Stoker\WordPress;

defined('ABSPATH') || exit;

(static function (): void {
    foreach (['Tags', 'Outbox', 'Page', 'Queries', 'Shown', 'PostEvents', 'SiteEvents', 'Schedule'] as $class) {
        require_once __DIR__ . "/src/$class.php";
    }

    $outbox = new Outbox($GLOBALS['wpdb'], defined('STOKER_OUTBOX') ? STOKER_OUTBOX : 'stoker_outbox');
    register_activation_hook(__FILE__, $outbox->install(...));

    $sendEvents = static function () use ($outbox): void {
        $outbox->open();
        (new PostEvents($outbox, $GLOBALS['wpdb']))->listen();
        (new SiteEvents($outbox, $GLOBALS['wpdb']))->listen();
    };
    $wantsTags = isset($_SERVER['HTTP_X_STOKER']);
    if ($wantsTags) {
        $page = new Page();
        $page->hold();
        (new Shown($page))->listen();
        (new Queries($page))->listen();
    }

    // Anyone can send the header, and it must not silence a comment, an editor's save or a cron job.
    $isBuild = $wantsTags && ($_SERVER['REQUEST_METHOD'] ?? '') === 'GET' && !$_COOKIE
        && !defined('DOING_CRON') && !defined('WP_ADMIN')
        && !isset($_GET['_method']) && !isset($_SERVER['HTTP_X_HTTP_METHOD_OVERRIDE']);
    if (!$isBuild) {
        $sendEvents();
        return;
    }

    // A build sends no events of its own: a page that counts its views would be rebuilt for ever.
    add_action('wp_loaded', static function () use ($outbox, $sendEvents): void {
        if ($due = Schedule::due()) {
            $sendEvents();
            Schedule::publish($due, $GLOBALS['wpdb']);
            $outbox->close();
        }
    });
})();
