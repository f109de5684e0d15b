<?php

// The part of Mustache that this site uses, so that a page read from SQL needs no second template.

declare(strict_types=1);

namespace Books;

final class Template
{
    private const ENTITIES = [
        '&' => '&amp;', '<' => '&lt;', '>' => '&gt;', '"' => '&quot;', "'" => '&#39;',
        '{' => '&#123;',  // As stoker does, so that text is never taken for an anchor.
    ];

    /** @var array<string, list<array{string, string}>> */
    private static array $parsed = [];

    /** @param array<string, mixed> $data */
    public static function render(string $name, array $data): string
    {
        $text = self::expand(self::tokens(dirname(__DIR__) . "/templates/$name"), $data);
        // Only HTML has anchors.
        return str_ends_with($name, '.html') ? $text : str_replace(self::ENTITIES['{'], '{', $text);
    }

    public static function escape(string $text): string
    {
        return strtr(mb_scrub($text), self::ENTITIES);
    }

    /** @return list<array{string, string}> Each a tag's sigil and name, or `text` and the text. */
    private static function tokens(string $path): array
    {
        if (isset(self::$parsed[$path])) {
            return self::$parsed[$path];
        }
        $source = file_get_contents($path);
        [$open, $close, $tokens, $at] = ['{{', '}}', [], 0];
        while (preg_match(self::tag($open, $close), $source, $match, PREG_OFFSET_CAPTURE, $at)) {
            [[$whole, $start], [$sigil], [$name]] = $match;
            $tokens[] = ['text', substr($source, $at, $start - $at)];
            $at = $start + strlen($whole);
            if ($sigil === '=') {
                [$open, $close] = explode(' ', rtrim($name, '='));
            } elseif ($sigil === '>') {
                array_push($tokens, ...self::tokens(dirname($path) . '/' . trim($name)));
            } elseif ($sigil !== '!') {
                $tokens[] = [$sigil, $name];
            }
        }
        return self::$parsed[$path] = [...$tokens, ['text', substr($source, $at)]];
    }

    private static function tag(string $open, string $close): string
    {
        [$open, $close] = [preg_quote($open), preg_quote($close)];
        $name = "((?:(?!$close).)*)";
        // Any tag but a variable takes its line with it, if it is alone there.
        return "~(?|^$open([#^/!=>])$name$close\n|$open(\{)$name\}$close|$open([#^/!=>]?)$name$close)~m";
    }

    /**
     * @param list<array{string, string}> $tokens
     * @param array<string, mixed> $data
     */
    private static function expand(array $tokens, array $data): string
    {
        $out = '';
        for ($at = 0; $at < count($tokens); $at++) {
            [$sigil, $name] = $tokens[$at];
            if ($sigil === '#' || $sigil === '^') {
                // A section holds no other of the same name.
                $rest = array_slice($tokens, $at + 1);
                $inside = array_slice($rest, 0, array_search(['/', $name], $rest, true));
                $at += count($inside) + 1;
                $value = $sigil === '^' ? !$data[$name] : $data[$name];
                foreach (is_array($value) ? $value : ($value ? [[]] : []) as $item) {
                    $out .= self::expand($inside, $item + $data);
                }
            } else {
                $out .= match ($sigil) {
                    'text' => $name,
                    '{' => $data[$name],
                    '' => self::escape((string) $data[$name]),
                };
            }
        }
        return $out;
    }
}
