<?php

// Routes a request. How content is cached and how changes are announced are given to it.

declare(strict_types=1);

namespace Books;

final class Site
{
    private Visitor $visitor;
    private Layout $layout;
    private Pages $pages;
    private Forms $forms;

    /** @param \Closure(list<string>): bool $changed As for Forms. */
    public function __construct(Database $db, Content $content, \Closure $changed)
    {
        $this->visitor = new Visitor();
        $this->layout = new Layout($this->visitor);
        $this->pages = new Pages($content, new SqlContent($db, drafts: true), $this->visitor, $this->layout);
        $this->forms = new Forms($db, $this->visitor, $this->layout, $_POST, $changed);
    }

    public function answer(string $method, string $path): Response
    {
        try {
            if ($method === 'POST') {
                $this->visitor->checkToken($this->forms->field('token'));
            }
            return $this->route($method === 'HEAD' ? 'GET' : $method, $path);
        } catch (Refusal $refusal) {
            $data = ['status' => $refusal->getCode(), 'message' => $refusal->getMessage()];
            return $this->layout->page($data['message'], 'error.html', $data, $data['status']);
        }
    }

    private function route(string $method, string $path): Response
    {
        $number = '~(?<=/)[1-9]\d{0,8}(?=/|\z)~';
        preg_match_all($number, $path, $found);
        [$book, $chapter] = array_map('intval', $found[0]) + [null, null];
        // A URL's path cannot hold a #, so none can spell the placeholder.
        return match ("$method " . preg_replace($number, '#', $path)) {
            'GET /' => $this->pages->front(),
            'GET /feed.xml' => $this->pages->rss(),
            'GET /feed' => $this->pages->feed(),
            'GET /book/#' => $this->pages->contents($book, whole: false),
            'GET /book/#/all' => $this->pages->contents($book, whole: true),
            'GET /book/#/#' => $this->pages->chapter($book, $chapter),

            'GET /sign-in' => $this->forms->askWho(),
            'POST /sign-in' => $this->forms->signIn(),
            'POST /sign-out' => $this->forms->signOut(),
            'POST /book/#/follow' => $this->forms->follow($book, on: true),
            'POST /book/#/unfollow' => $this->forms->follow($book, on: false),
            'POST /book/#/#/mark' => $this->forms->bookmark($book, $chapter, on: true),
            'POST /book/#/#/unmark' => $this->forms->bookmark($book, $chapter, on: false),

            'GET /book/#/new', 'GET /book/#/#/edit' => $this->forms->askChapter($book, $chapter),
            'POST /book/#/new', 'POST /book/#/#/edit' => $this->forms->saveChapter($book, $chapter),
            'GET /book/#/#/delete' => $this->forms->askDelete($book, $chapter),
            'POST /book/#/#/delete' => $this->forms->delete($book, $chapter),
            'POST /book/#/#/up' => $this->forms->move($book, $chapter, up: true),
            'POST /book/#/#/down' => $this->forms->move($book, $chapter, up: false),
            'POST /book/#/reset' => $this->forms->reset($book),
            default => throw Refusal::notFound(),
        };
    }
}
