<?php

// Turns a shared page into one visitor's: the anchors that every page has, and the frame of uncached pages.

declare(strict_types=1);

namespace Books;

use Stoker\Anchors;

final class Layout
{
    public function __construct(private Visitor $visitor)
    {
    }

    /** @param array<string, mixed> $data */
    public function piece(string $template, array $data = []): string
    {
        return Template::render("app/$template", $data + $this->visitor->fields());
    }

    /** @param array<string, mixed> $data */
    public function page(string $title, string $template, array $data, int $status = 200): Response
    {
        $page = $this->piece('layout.html', ['title' => $title, 'main' => $this->piece($template, $data)]);
        return $this->fill($page, [], $status);
    }

    /** @param array<string, mixed> $anchors The page's own, as Anchors::fill takes them. */
    public function fill(string $page, array $anchors = [], int $status = 200): Response
    {
        $notice = $this->visitor->takeNotice();
        return new Response(Anchors::fill($page, $anchors + [
            'account' => $this->piece('account.html'),
            'notice' => $notice ? '<p class="notice" role="status">' . Template::escape($notice) . '</p>' : '',
        ]), $status);
    }
}
