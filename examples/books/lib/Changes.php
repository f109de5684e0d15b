<?php

// Every write to the database. Each commits, and returns the tags of what it changed.

declare(strict_types=1);

namespace Books;

final class Changes
{
    public function __construct(private Database $db)
    {
    }

    /** @return list<string> */
    public function add(int $book, Draft $draft): array
    {
        return $this->inBook($book, function () use ($book, $draft): array {
            [$number] = $this->db->column('SELECT COALESCE(MAX(number), 0) + 1 FROM chapters WHERE book_id = ?', $book);
            $this->db->run("INSERT INTO chapters VALUES (?, ?, '', 0, NULL, '')", $book, $number);
            return $this->save($book, $number, $draft);
        });
    }

    /** @return list<string> */
    public function edit(int $book, int $number, Draft $draft): array
    {
        return $this->inChapter($book, $number, fn (): array => $this->save($book, $number, $draft));
    }

    /**
     * Swaps a chapter with its neighbour. Bookmarks stay with their text.
     *
     * @return list<string>
     */
    public function move(int $book, int $number, bool $up): array
    {
        return $this->inChapter($book, $number, function () use ($book, $number, $up): array {
            [$nearest, $side] = $up ? ['MAX', '<'] : ['MIN', '>'];
            [$other] = $this->db->column(
                "SELECT $nearest(number) FROM chapters WHERE book_id = ? AND number $side ?",
                $book,
                $number,
            );
            if ($other === null) {
                return [];
            }
            // By way of 0, which no chapter has, since the numbers are unique at every step.
            foreach ([[$number, 0], [$other, $number], [0, $other]] as [$from, $to]) {
                $this->db->run('UPDATE chapters SET number = ? WHERE book_id = ? AND number = ?', $to, $book, $from);
                $this->db->run('UPDATE bookmarks SET chapter = ? WHERE book_id = ? AND chapter = ?', $to, $book, $from);
            }
            return ["book/$book/chapter/$number", "book/$book/chapter/$other", "bookmarks/$book"];
        });
    }

    /**
     * The later chapters keep their numbers, and so their addresses.
     *
     * @return list<string>
     */
    public function delete(int $book, int $number): array
    {
        return $this->inChapter($book, $number, function () use ($book, $number): array {
            $this->db->run('DELETE FROM chapters WHERE book_id = ? AND number = ?', $book, $number);
            $this->db->run('DELETE FROM bookmarks WHERE book_id = ? AND chapter = ?', $book, $number);
            return ["book/$book/chapter/$number", "bookmarks/$book"];
        });
    }

    /**
     * Writes nothing: it is for changes that were made behind the site's back.
     *
     * @return list<string>
     */
    public function reset(int $book): array
    {
        return $this->inBook($book, fn (): array => ["book/$book", "bookmarks/$book"]);
    }

    /** @return list<string> */
    public function bookmark(int $user, int $book, int $number, bool $on): array
    {
        return $this->inChapter($book, $number, function () use ($user, $book, $number, $on): array {
            $sql = $on
                ? 'REPLACE INTO bookmarks VALUES (?, ?, ?)'
                : 'DELETE FROM bookmarks WHERE user_id = ? AND book_id = ? AND chapter = ?';
            $this->db->run($sql, $user, $book, $number);
            return ["bookmarks/$book/$user"];
        });
    }

    /** @return list<string> */
    public function follow(int $user, int $book, bool $on): array
    {
        return $this->inBook($book, function () use ($user, $book, $on): array {
            $sql = $on ? 'REPLACE INTO follows VALUES (?, ?)' : 'DELETE FROM follows WHERE user_id = ? AND book_id = ?';
            $this->db->run($sql, $user, $book);
            return ["user/$user/follows"];
        });
    }

    /** @return list<string> */
    private function save(int $book, int $number, Draft $draft): array
    {
        $this->db->run(
            'UPDATE chapters SET title = ?, text = ?, published = ?, published_at = COALESCE(published_at, ?)
             WHERE book_id = ? AND number = ?',
            $draft->title,
            $draft->text,
            (int) $draft->published,
            $draft->published ? time() : null,
            $book,
            $number,
        );
        return ["book/$book/chapter/$number"];
    }

    /**
     * @param callable(): list<string> $change
     * @return list<string>
     */
    private function inBook(int $book, callable $change): array
    {
        return $this->db->transaction(function () use ($book, $change): array {
            // A write first: in both databases, it makes one book's changes take turns.
            $this->db->run('UPDATE books SET title = title WHERE id = ?', $book);
            return $this->db->column('SELECT 1 FROM books WHERE id = ?', $book)
                ? $change()
                : throw Refusal::notFound();
        });
    }

    /**
     * @param callable(): list<string> $change
     * @return list<string>
     */
    private function inChapter(int $book, int $number, callable $change): array
    {
        $sql = 'SELECT 1 FROM chapters WHERE book_id = ? AND number = ?';
        return $this->inBook(
            $book,
            fn (): array => $this->db->column($sql, $book, $number) ? $change() : throw Refusal::notFound(),
        );
    }
}
