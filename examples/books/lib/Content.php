<?php

// All that a reader's pages are made of, wherever it is read. Each method is one view in stoker.toml.

declare(strict_types=1);

namespace Books;

interface Content
{
    /** A page, with anchors. */
    public function front(): string;

    public function rss(): string;

    /** A page, with anchors; null if there is no such book. */
    public function contents(int $book): ?string;

    /** @return list<int> */
    public function numbers(int $book): array;

    /**
     * @param list<int> $numbers
     * @return array<int, array<string, mixed>> Those that exist, by number, in order.
     */
    public function chapters(int $book, array $numbers): array;

    /** @return list<int> Chapter numbers. */
    public function bookmarks(int $user, int $book): array;

    /** @return list<int> Book ids. */
    public function follows(int $user): array;

    /** @return list<array<string, mixed>> The newest chapters of the followed books. */
    public function updates(int $user): array;
}
