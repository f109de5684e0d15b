<?php

// The forms, and what sending each one does.

declare(strict_types=1);

namespace Books;

final class Forms
{
    private Changes $changes;

    /**
     * @param array<string, mixed> $posted
     * @param \Closure(list<string>): bool $changed Is given the tags after each commit, and says whether
     *                                              readers now see the change.
     */
    public function __construct(
        private Database $db,
        private Visitor $visitor,
        private Layout $layout,
        private array $posted,
        private \Closure $changed,
    ) {
        $this->changes = new Changes($db);
    }

    public function field(string $name): string
    {
        return is_string($this->posted[$name] ?? null) ? $this->posted[$name] : '';
    }

    public function askWho(): Response
    {
        $this->visitor->startSession();
        return $this->layout->page('Sign in', 'sign-in.html', ['users' => $this->db->run(
            'SELECT id, name, id IN (SELECT user_id FROM admins) AS admin, id IN (SELECT author_id FROM books) AS books
             FROM users ORDER BY admin DESC, id LIMIT 1000',
        )->fetchAll()]);
    }

    public function signIn(): Response
    {
        $this->visitor->signIn($this->db, (int) $this->field('user'));
        return Response::redirect('/feed');
    }

    public function signOut(): Response
    {
        $this->visitor->signOut();
        return Response::redirect('/');
    }

    /** With no number, for a new chapter. */
    public function askChapter(int $book, ?int $number = null): Response
    {
        $this->requireEditor($book);
        $draft = $number ? $this->load($book, $number) : new Draft('', '', true);
        return $this->chapterForm($book, $number, $draft);
    }

    public function saveChapter(int $book, ?int $number = null): Response
    {
        $this->requireEditor($book);
        $draft = new Draft($this->field('title'), $this->field('text'), $this->field('published') === '1');
        if ($problem = $draft->problem()) {
            return $this->chapterForm($book, $number, $draft, $problem);
        }
        $tags = $number ? $this->changes->edit($book, $number, $draft) : $this->changes->add($book, $draft);
        return $this->finish($tags, "/book/$book", 'Saved.');
    }

    public function askDelete(int $book, int $number): Response
    {
        $this->requireEditor($book);
        $data = ['book' => $book, 'chapter' => $number, 'title' => $this->load($book, $number)->title];
        return $this->layout->page('Delete a chapter', 'delete.html', $data);
    }

    public function delete(int $book, int $number): Response
    {
        $this->requireEditor($book);
        return $this->finish($this->changes->delete($book, $number), "/book/$book", 'Deleted.');
    }

    public function move(int $book, int $number, bool $up): Response
    {
        $this->requireEditor($book);
        return $this->finish($this->changes->move($book, $number, $up), "/book/$book");
    }

    public function reset(int $book): Response
    {
        $this->requireEditor($book);
        return $this->finish($this->changes->reset($book), "/book/$book", 'The book was rebuilt from the database.');
    }

    public function bookmark(int $book, int $number, bool $on): Response
    {
        return $this->finish($this->changes->bookmark($this->user(), $book, $number, $on), "/book/$book/$number");
    }

    public function follow(int $book, bool $on): Response
    {
        return $this->finish($this->changes->follow($this->user(), $book, $on), "/book/$book");
    }

    /** @param list<string> $tags */
    private function finish(array $tags, string $path, ?string $notice = null): Response
    {
        if ($tags && !($this->changed)($tags)) {
            $notice = 'The database has the change, but stoker did not confirm it, so cached pages may be old. '
                . 'Repeat it, or reset the book, once stoker is back.';
        }
        if ($notice) {
            $this->visitor->tell($notice);
        }
        return Response::redirect($path);
    }

    private function chapterForm(int $book, ?int $number, Draft $draft, ?string $problem = null): Response
    {
        $heading = $number ? "Edit chapter $number" : 'Add a chapter';
        $data = ['book' => $book, 'heading' => $heading, 'problem' => $problem] + (array) $draft;
        return $this->layout->page($heading, 'edit.html', $data, $problem ? 422 : 200);
    }

    private function load(int $book, int $number): Draft
    {
        $row = $this->db->run(
            'SELECT title, text, published FROM chapters WHERE book_id = ? AND number = ?',
            $book,
            $number,
        )->fetch() ?: throw Refusal::notFound();
        return new Draft($row['title'], $row['text'], (bool) $row['published']);
    }

    private function user(): int
    {
        return $this->visitor->id() ?? throw new Refusal('Sign in first.', 403);
    }

    private function requireEditor(int $book): void
    {
        if (!$this->visitor->edits($book)) {
            throw new Refusal("Only this book's author or an admin can change it.", 403);
        }
    }
}
