<?php

declare(strict_types=1);

namespace Stoker\WordPress;

/** The names that pages and events share. */
final class Tags
{
    /** On every page. */
    public const SITE = 'site';
    /** On lists of the comments of many posts. */
    public const COMMENTS = 'comments';
    /** On the front page, whose build publishes the posts that are due. */
    public const SCHEDULE = 'schedule';
    /** Sent with every event of the site's own, whose names the plugin cannot know. */
    public const CUSTOM = 'stoker-custom';
    /** Between them, these overlap every event. */
    public const ALL = [
        self::SITE, self::COMMENTS, self::SCHEDULE, self::CUSTOM, 'post', 'list', 'term', 'terms', 'option',
    ];

    /** Post types that make up every page: menus, templates and styles. */
    private const SITE_TYPES = [
        'nav_menu_item', 'wp_navigation', 'wp_template', 'wp_template_part', 'wp_global_styles', 'custom_css',
    ];
    /** Options that every page reads, some of them before any plugin is loaded. */
    private const SITE_OPTIONS = '/^(siteurl|home|blogname|blogdescription|blog_charset|blog_public|html_type|WPLANG
        |active_plugins|template|stylesheet|template_root|stylesheet_root|theme_mods_.*|site_icon|site_logo
        |sidebars_widgets|widget_.*|permalink_structure|category_base|tag_base|show_on_front|page_on_front
        |page_for_posts|posts_per_page|timezone_string|gmt_offset|date_format|time_format|use_smilies)$/xD';
    /** WordPress's own bookkeeping. */
    private const UNSEEN_OPTIONS = '/^(_transient_.*|_site_transient_.*|cron|rewrite_rules|uninstall_plugins)$/D';

    /** Encoded, since a space or a comma would end a tag in the header. */
    public static function of(string|int ...$segments): string
    {
        return implode('/', array_map(static fn (string|int $text): string => rawurlencode("$text"), $segments));
    }

    public static function option(string $name): ?string
    {
        if (preg_match(self::UNSEEN_OPTIONS, $name)) {
            return null;
        }
        return preg_match(self::SITE_OPTIONS, $name) ? self::SITE : self::of('option', $name);
    }

    public static function isSiteType(string $postType): bool
    {
        return in_array($postType, self::SITE_TYPES, true);
    }
}
