<?php

declare(strict_types=1);

namespace Stoker;

/** An app's CURVE keys, as `stoker keygen` prints them. */
final class CurveKeys
{
    public readonly string $schedulerKey;
    public readonly string $publicKey;
    public readonly string $secretKey;

    public function __construct(
        string $schedulerKey,
        string $publicKey,
        #[\SensitiveParameter] string $secretKey,
    ) {
        $this->schedulerKey = self::checked('schedulerKey', $schedulerKey);
        $this->publicKey = self::checked('publicKey', $publicKey);
        $this->secretKey = self::checked('secretKey', $secretKey);
    }

    /** @return array<string, string> */
    public function __debugInfo(): array
    {
        return ['schedulerKey' => $this->schedulerKey, 'publicKey' => $this->publicKey];
    }

    private static function checked(string $name, #[\SensitiveParameter] string $text): string
    {
        // It may be a whole file, with a byte order mark and a line end.
        if (!preg_match('/^(?:\xEF\xBB\xBF)?\s*([!-~]{40})\s*$/D', $text, $match)) {
            throw new \InvalidArgumentException("$name must be the 40 characters that `stoker keygen` gave");
        }
        return $match[1];
    }
}
