<?php

declare(strict_types=1);

namespace Stoker;

/** What a reader must know of a view in stoker.toml: its name, `key` and `hash_key`. */
final class View
{
    public function __construct(
        public readonly string $name,
        public readonly string $key,
        public readonly ?string $hashKey = null,
    ) {
        if (!in_array($hashKey, [null, 'md5', 'sha1'], true)) {
            throw new \InvalidArgumentException('hashKey must be "md5" or "sha1", as the view\'s hash_key is');
        }
    }

    /** @param array<string, string|int> $params A value for each variable of the key. */
    public function entry(array $params = []): Entry
    {
        $used = [];
        $key = preg_replace_callback('/\{([^{}]+)\}/', function (array $match) use ($params, &$used): string {
            $value = $params[$match[1]] ?? null;
            if (!is_string($value) && !is_int($value)) {
                throw new \InvalidArgumentException("the key $this->key needs \"$match[1]\", a string or an int");
            }
            return $used[$match[1]] = (string) $value;
        }, $this->key);
        return new Entry($this, $used, $this->hashKey === null ? $key : hash($this->hashKey, $key));
    }
}
