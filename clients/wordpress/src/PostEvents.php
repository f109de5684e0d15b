<?php

declare(strict_types=1);

namespace Stoker\WordPress;

/** Sends the events for a post: its fields, meta data, terms and comments, and the lists that hold it. */
final class PostEvents
{
    private const UNSEEN_TYPES = ['revision', 'customize_changeset', 'oembed_cache', 'user_request'];
    private const UNSEEN_META = '/^_(edit_lock|edit_last|encloseme|pingme|wp_old_.*|wp_trash_.*|oembed_.*)$/D';
    private const TEXT_FIELDS = [
        'post_content', 'post_content_filtered', 'post_excerpt', 'post_modified', 'post_modified_gmt', 'to_ping',
        'pinged',
    ];
    private const LIST_FIELDS = [
        'post_status', 'post_type', 'post_date', 'post_author', 'post_parent', 'menu_order', 'post_password',
        'post_mime_type',
    ];

    /** @var array<int, list<string>> The lists that held each post before this request wrote to it. */
    private array $formerLists = [];

    public function __construct(private readonly Outbox $outbox, private readonly \wpdb $db)
    {
    }

    public function listen(): void
    {
        foreach (['pre_post_update', 'before_delete_post', 'delete_attachment'] as $hook) {
            add_action($hook, function (int $id): void {
                $this->formerLists[$id] = $this->lists(get_post($id));
            });
        }
        add_action('post_updated', $this->updated(...), 10, 3);
        add_action('attachment_updated', $this->updated(...), 10, 3);
        add_action('transition_post_status', $this->transitioned(...), 10, 3);
        add_action('add_attachment', fn (int $id) => $this->moved(get_post($id)));
        add_action('deleted_post', fn (int $id, \WP_Post $post) => $this->moved($post), 10, 2);

        add_action('added_term_relationship', $this->retagged(...), 10, 2);
        add_action('deleted_term_relationships', $this->retagged(...), 10, 2);
        foreach (['added', 'updated', 'deleted'] as $verb) {
            add_action("{$verb}_post_meta", $this->metaChanged(...), 10, 3);
            add_action("{$verb}_comment_meta", fn (mixed $meta, int $id) => $this->commentWritten($id), 10, 2);
        }
        add_action('wp_insert_comment', $this->commentWritten(...));
        add_action('edit_comment', $this->commentWritten(...));
        add_action('transition_comment_status', function (mixed $new, mixed $old, \WP_Comment $comment): void {
            if ($new === 'approved' || $old === 'approved') {
                $this->commentsChanged((int) $comment->comment_post_ID);
            }
        }, 10, 3);
        add_action('wp_update_comment_count', function (int $id, int $new, int $old): void {
            if ($new !== $old) {
                $this->commentsChanged($id);
            }
        }, 10, 3);
    }

    private function updated(int $id, \WP_Post $after, \WP_Post $before): void
    {
        $fields = array_keys(array_diff_assoc(
            array_filter(get_object_vars($after), 'is_scalar'),
            array_filter(get_object_vars($before), 'is_scalar'),
        ));
        if (array_intersect($fields, self::LIST_FIELDS)) {
            $this->moved($after);
        } elseif (array_diff($fields, self::TEXT_FIELDS)) {
            $this->changed($after);
        } elseif ($fields) {
            $this->changed($after, 'text');
        }
    }

    /** The only hook that a new post, and a scheduled one as it is published, both pass. */
    private function transitioned(string $new, string $old, \WP_Post $post): void
    {
        if ($new !== $old) {
            $this->moved($post);
        }
        if ($new === 'future') {
            Schedule::remind($this->outbox, $post);
        }
    }

    /** The post may have joined or left lists, or changed its place in them. */
    private function moved(\WP_Post $post): void
    {
        $this->changed($post);
        $this->outbox->changed(...$this->lists($post), ...($this->formerLists[$post->ID] ?? []));
    }

    private function changed(?\WP_Post $post, string ...$part): void
    {
        if (!$post || $post->post_status === 'auto-draft' || in_array($post->post_type, self::UNSEEN_TYPES, true)) {
            return;
        }
        if (Tags::isSiteType($post->post_type)) {
            $this->outbox->changed(Tags::SITE);
            return;
        }
        $this->outbox->changed(Tags::of('post', $post->ID, ...$part));
        if (self::isListed($post)) {
            $this->outbox->changed(Tags::of('list', 'any', $post->post_type));
        }
    }

    private function metaChanged(mixed $meta, int $id, mixed $key): void
    {
        if (!preg_match(self::UNSEEN_META, (string) $key)) {
            // With no id, the key was deleted from every post.
            $id ? $this->changed(get_post($id), 'meta') : $this->outbox->changed(Tags::SITE);
        }
    }

    /** @param int|array<int|string> $termTaxonomyIds */
    private function retagged(int $id, int|array $termTaxonomyIds): void
    {
        $post = get_post($id);
        $this->changed($post, 'terms');
        if ($post && self::isListed($post)) {
            foreach ((array) $termTaxonomyIds as $each) {
                $this->outbox->changed(...self::termLists(get_term_by('term_taxonomy_id', $each)));
            }
        }
    }

    /** Spam and comments that await approval change no page. */
    private function commentWritten(int $id): void
    {
        if (($comment = get_comment($id)) && $comment->comment_approved === '1') {
            $this->commentsChanged((int) $comment->comment_post_ID);
        }
    }

    private function commentsChanged(int $postId): void
    {
        $this->changed(get_post($postId), 'comments');
        $this->outbox->changed(Tags::COMMENTS);
    }

    private static function isListed(\WP_Post $post): bool
    {
        return !Tags::isSiteType($post->post_type) && !in_array($post->post_type, self::UNSEEN_TYPES, true)
            && ($post->post_status === 'inherit' || is_post_status_viewable($post->post_status));
    }

    /** @return list<string> */
    private function lists(?\WP_Post $post): array
    {
        if (!$post || !self::isListed($post)) {
            return [];
        }
        $terms = wp_get_object_terms($post->ID, get_object_taxonomies($post->post_type));
        return [
            Tags::of('list', 'type', $post->post_type),
            Tags::of('list', 'any', $post->post_type),
            Tags::of('list', 'author', $post->post_author),
            Tags::of('list', 'date', (int) $post->post_date, (int) substr($post->post_date, 5, 2)),
            ...array_merge(...array_map(self::termLists(...), is_array($terms) ? $terms : [])),
            ...($post->comment_count > 0 ? [Tags::COMMENTS] : []),
            ...$this->neighbours($post),
        ];
    }

    /** @return list<string> */
    private static function termLists(mixed $term): array
    {
        if (!$term instanceof \WP_Term) {
            return [];
        }
        $ids = [$term->term_id, ...get_ancestors($term->term_id, $term->taxonomy, 'taxonomy')];
        return array_map(static fn (int $id): string => Tags::of('list', 'term', $id), $ids);
    }

    /**
     * The posts whose "previous" or "next" link leads to this one.
     *
     * @return list<string>
     */
    private function neighbours(\WP_Post $post): array
    {
        $published = "FROM {$this->db->posts} WHERE post_status = 'publish' AND post_type = "
            . $this->db->prepare('%s', $post->post_type);
        $date = $this->db->prepare('%s', $post->post_date);
        $ids = $this->db->get_col(
            "SELECT ID $published AND post_date = (SELECT MAX(post_date) $published AND post_date < $date)
             UNION SELECT ID $published AND post_date = (SELECT MIN(post_date) $published AND post_date > $date)"
        );
        return array_map(static fn (string $id): string => Tags::of('post', $id, 'neighbours'), $ids);
    }
}
