<?php

declare(strict_types=1);

namespace Stoker\WordPress;

/** Tags a page with the single things that it reads. Filters take `mixed`, since any plugin may call them. */
final class Shown
{
    public function __construct(private readonly Page $page)
    {
    }

    public function listen(): void
    {
        foreach (['the_title', 'post_link', 'page_link', 'post_type_link', 'attachment_link'] as $hook) {
            self::watch($hook, fn (mixed $value, mixed $post = null) => $this->heading($post));
        }
        foreach (['get_the_excerpt', 'wp_get_attachment_caption'] as $hook) {
            self::watch($hook, fn (mixed $value, mixed $post = null) => $this->post($post));
        }
        self::watch('the_post', fn (mixed $post) => $this->post($post));
        self::watch('get_post_metadata', fn (mixed $value, mixed $id) => $this->post($id, 'meta'));
        self::watch('get_the_terms', fn (mixed $terms, mixed $id = null) => $this->post($id, 'terms'));
        self::watch('get_comments_number', fn (mixed $count, mixed $id = null) => $this->post($id, 'comments'));
        self::watch('render_block_core/block', function (mixed $html, array $block): void {
            $this->post($block['attrs']['ref'] ?? null);
        });
        self::watch('get_term', function (mixed $term): void {
            if ($term instanceof \WP_Term) {
                $this->page->showed(Tags::of('term', $term->term_id));
            }
        });
        self::watch('pre_option', function (mixed $value, mixed $name): void {
            $this->page->showed(Tags::option((string) $name) ?? Tags::SITE);
        });
        self::watch('template_redirect', function (): void {
            if (is_front_page() && !is_paged()) {
                $this->page->showed(Tags::SCHEDULE);
            }
        });
    }

    /** Calls back with a filter's or an action's arguments, and leaves the value alone. */
    public static function watch(string $hook, \Closure $callback): void
    {
        add_filter($hook, static function (mixed ...$arguments) use ($callback): mixed {
            $callback(...$arguments);
            return $arguments[0] ?? null;
        }, PHP_INT_MAX, PHP_INT_MAX);
    }

    /** A post's address holds the names of its parents. */
    private function heading(mixed $post): void
    {
        if ($post && $post = get_post($post)) {
            foreach ([$post, ...get_post_ancestors($post)] as $each) {
                $this->post($each, 'heading');
            }
        }
    }

    private function post(mixed $post, string ...$part): void
    {
        // get_post() takes an empty value for the current post.
        if ($post && ($post = get_post($post)) && !Tags::isSiteType($post->post_type)) {
            $this->page->showed(Tags::of('post', $post->ID, ...$part));
        }
    }
}
