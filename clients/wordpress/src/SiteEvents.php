<?php

declare(strict_types=1);

namespace Stoker\WordPress;

/** Sends the events for what is not a post: options (which hold the widgets), terms, users and upgrades. */
final class SiteEvents
{
    private const USER_FIELDS = ['display_name', 'user_nicename', 'user_url', 'user_email'];
    private const USER_META = ['description', 'first_name', 'last_name', 'nickname'];

    /** @var array<int, ?string> By term_taxonomy_id. */
    private array $formerCounts = [];

    public function __construct(private readonly Outbox $outbox, private readonly \wpdb $db)
    {
    }

    public function listen(): void
    {
        foreach (['added', 'updated', 'deleted'] as $verb) {
            add_action("{$verb}_option", function (string $name): void {
                $this->outbox->changed(...(array) Tags::option($name));
            });
            add_action("{$verb}_term_meta", function (mixed $meta, int $id): void {
                $this->outbox->changed($id ? Tags::of('term', $id) : 'term');
            }, 10, 2);
            add_action("{$verb}_user_meta", function (mixed $meta, int $id, mixed $key): void {
                if (in_array($key, self::USER_META, true)) {
                    $this->userChanged($id);
                }
            }, 10, 3);
        }
        foreach (['created_term', 'edited_term', 'delete_term'] as $hook) {
            add_action($hook, $this->termChanged(...), 10, 3);
        }

        // WordPress counts a post's terms again at each save, mostly to the same number.
        add_action('edit_term_taxonomy', function (int $id): void {
            $this->formerCounts[$id] = $this->count($id);
        });
        add_action('edited_term_taxonomy', function (int $id, mixed $taxonomy = ''): void {
            if ($this->count($id) !== ($this->formerCounts[$id] ?? null)) {
                $this->outbox->changed(is_string($taxonomy) ? Tags::of('terms', $taxonomy, 'counts') : 'terms');
            }
        }, 10, 2);

        add_action('profile_update', function (int $id, \WP_User $before): void {
            $after = get_userdata($id);
            if (array_map($before->get(...), self::USER_FIELDS) !== array_map($after->get(...), self::USER_FIELDS)) {
                $this->userChanged($id);
            }
        }, 10, 2);
        // The posts go to their new author by plain SQL.
        add_action('deleted_user', function (int $id, mixed $heir): void {
            $heir ? $this->outbox->changed(Tags::SITE) : $this->userChanged($id);
        }, 10, 2);
        add_action('upgrader_process_complete', fn () => $this->outbox->changed(Tags::SITE));
    }

    private function termChanged(int $id, mixed $termTaxonomyId, string $taxonomy): void
    {
        $this->outbox->changed(...($taxonomy === 'nav_menu'
            ? [Tags::SITE]
            : [Tags::of('term', $id), Tags::of('terms', $taxonomy)]));
    }

    /** Themes read users in too many ways to follow, but few users are on any page. */
    private function userChanged(int $id): void
    {
        $isShown = $this->db->get_var(
            "SELECT EXISTS (SELECT 1 FROM {$this->db->posts} WHERE post_author = $id AND post_status = 'publish')
                 OR EXISTS (SELECT 1 FROM {$this->db->comments} WHERE user_id = $id AND comment_approved = '1')"
        );
        // An author's own page outlives their last post.
        $this->outbox->changed($isShown ? Tags::SITE : Tags::of('list', 'author', $id));
    }

    private function count(int $id): ?string
    {
        return $this->db->get_var("SELECT count FROM {$this->db->term_taxonomy} WHERE term_taxonomy_id = $id");
    }
}
