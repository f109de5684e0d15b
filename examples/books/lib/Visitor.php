<?php

// Who is asking. The session holds their name and rights, so that telling costs no query.

declare(strict_types=1);

namespace Books;

final class Visitor
{
    private const COOKIE = 'books';

    /** Only signing in starts a session, so an anonymous reader gets no cookie. */
    public function __construct()
    {
        if (isset($_COOKIE[self::COOKIE])) {
            $this->startSession();
        }
    }

    public function id(): ?int
    {
        return $_SESSION['user']['id'] ?? null;
    }

    /** @return list<array{id: int, title: string}> The books that they write. */
    public function books(): array
    {
        return $_SESSION['user']['books'] ?? [];
    }

    public function edits(int $book): bool
    {
        return ($_SESSION['user']['admin'] ?? false) || in_array($book, array_column($this->books(), 'id'), true);
    }

    /** @return array{user: ?int, name: string, token: string} What every template may show. */
    public function fields(): array
    {
        return ['user' => $this->id(), 'name' => $_SESSION['user']['name'] ?? '', 'token' => $_SESSION['token'] ?? ''];
    }

    public function startSession(): void
    {
        if (session_status() !== PHP_SESSION_ACTIVE) {
            session_start([
                'name' => self::COOKIE, 'use_strict_mode' => true,
                'cookie_httponly' => true, 'cookie_samesite' => 'Lax',
            ]);
        }
        $_SESSION['token'] ??= bin2hex(random_bytes(16));
    }

    public function checkToken(string $token): void
    {
        if (!isset($_SESSION['token']) || !hash_equals($_SESSION['token'], $token)) {
            throw new Refusal('This form has expired. Go back, reload the page and send it again.', 403);
        }
    }

    /** A demo's sign-in: it asks for no password. */
    public function signIn(Database $db, int $id): void
    {
        $user = $db->run(
            'SELECT id, name, id IN (SELECT user_id FROM admins) AS admin FROM users WHERE id = ?',
            $id,
        )->fetch() ?: throw new Refusal('There is no such user. Choose one from the list.', 422);
        $user['books'] = $db->run('SELECT id, title FROM books WHERE author_id = ? ORDER BY id', $id)->fetchAll();
        $this->signOut();
        $_SESSION['user'] = $user;
    }

    public function signOut(): void
    {
        session_regenerate_id(true);
        $_SESSION = [];
    }

    /** Leaves a line for the top of their next page. */
    public function tell(string $notice): void
    {
        $_SESSION['notice'] = $notice;
    }

    public function takeNotice(): ?string
    {
        $notice = $_SESSION['notice'] ?? null;
        unset($_SESSION['notice']);
        return $notice;
    }
}
