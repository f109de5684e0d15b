<?php

// Installs WordPress and the plugin, with a menu and generated posts.
// Usage, in WordPress's directory: php install.php POSTS [--widgets]    The admin's password is WP_PASSWORD.

declare(strict_types=1);

const CATEGORIES = ['Harbour', 'Letters', 'Engines', 'Weather', 'Причал', 'Lighthouses'];
const TAGS = 12;
const WORDS = 'the of and a to in harbour signal letters morning carried north ledger before quiet engine tide';

/** Replaces the function that mails the admin. */
function wp_new_blog_notification(): void
{
}

function words(int $count): string
{
    $words = explode(' ', WORDS);
    return ucfirst(implode(' ', array_map(fn (): string => $words[array_rand($words)], range(1, $count))));
}

/** @param list<array<string, string|int>> $rows */
function insert(string $table, array $rows): void
{
    global $wpdb;
    foreach (array_chunk($rows, 200) as $chunk) {
        $values = array_map(fn (array $row): string => "('" . implode("', '", esc_sql($row)) . "')", $chunk);
        $columns = implode(', ', array_keys($chunk[0]));
        if (!$wpdb->query("INSERT INTO $table ($columns) VALUES " . implode(', ', $values))) {
            throw new RuntimeException($wpdb->last_error);
        }
    }
}

/** Post N has the id 1000 + N and the address /post-N/. By plain SQL, which takes a hundredth of the time. */
function add_posts(int $count): void
{
    global $wpdb;
    $categories = array_map(fn (string $name): array => wp_insert_term($name, 'category'), CATEGORIES);
    wp_update_term(end($categories)['term_id'], 'category', ['parent' => $categories[0]['term_id']]);
    $tags = array_map(fn (int $n): array => wp_insert_term("Topic $n", 'post_tag'), range(1, TAGS));

    $posts = $terms = $comments = [];
    for ($n = 1; $n <= $count; $n++) {
        $id = 1000 + $n;
        $date = gmdate('Y-m-d H:i:s', gmmktime(9, 0, 0, 1, $n, 2020));
        $paragraph = fn (): string => '<!-- wp:paragraph --><p>' . words(70) . '.</p><!-- /wp:paragraph -->';
        $posts[] = [
            'ID' => $id, 'post_author' => 1, 'post_name' => "post-$n", 'post_title' => words(4),
            'post_content' => implode("\n\n", array_map($paragraph, range(1, 4))),
            'post_date' => $date, 'post_date_gmt' => $date, 'post_modified' => $date, 'post_modified_gmt' => $date,
            'guid' => "urn:example:$id", 'comment_count' => (int) ($n % 5 === 0),
        ];
        foreach ([$categories[$n % count($categories)], $tags[mt_rand(0, TAGS - 1)]] as $term) {
            $terms[] = ['object_id' => $id, 'term_taxonomy_id' => $term['term_taxonomy_id']];
        }
        if ($n % 5 === 0) {
            $comments[] = [
                'comment_post_ID' => $id, 'comment_author' => 'A reader', 'comment_content' => words(20),
                'comment_date' => $date, 'comment_date_gmt' => $date,
            ];
        }
    }
    insert($wpdb->posts, $posts);
    insert($wpdb->term_relationships, $terms);
    insert($wpdb->comments, $comments);
    wp_update_term_count_now(array_column($categories, 'term_taxonomy_id'), 'category');
    wp_update_term_count_now(array_column($tags, 'term_taxonomy_id'), 'post_tag');
}

function add_menu(): void
{
    $about = wp_insert_post(['post_type' => 'page', 'post_status' => 'publish', 'post_title' => 'About']);
    $menu = wp_create_nav_menu('Main');
    wp_update_nav_menu_item($menu, 0, [
        'menu-item-type' => 'post_type', 'menu-item-object' => 'page', 'menu-item-object-id' => $about,
        'menu-item-status' => 'publish',
    ]);
    set_theme_mod('nav_menu_locations', ['primary' => $menu]);
}

define('WP_INSTALLING', true);
require 'wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
add_filter('pre_http_request', fn (): WP_Error => new WP_Error('offline'));

mt_srand(1);
wp_install('Harbour Notes', 'admin', 'admin@example.com', true, '', getenv('WP_PASSWORD'));
$wp_rewrite->set_permalink_structure('/%postname%/');
$options = [
    'rewrite_rules' => '', 'show_avatars' => 0, 'comments_notify' => 0, 'moderation_notify' => 0,
    'comment_previously_approved' => 0, 'default_pingback_flag' => 0, 'ping_sites' => '',
    // WordPress's own five are search, recent posts, recent comments, archives and categories.
    'sidebars_widgets' => [
        'sidebar-1' => in_array('--widgets', $argv, true) ? array_map(fn (int $n) => "block-$n", range(2, 6)) : [],
        'array_version' => 3,
    ],
];
foreach ($options as $name => $value) {
    update_option($name, $value);
}
wp_delete_post(1, true);
wp_delete_post(2, true);
add_menu();
add_posts((int) $argv[1]);
if (is_wp_error($error = activate_plugin('stoker/stoker.php'))) {
    throw new RuntimeException($error->get_error_message());
}
