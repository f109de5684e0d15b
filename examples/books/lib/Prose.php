<?php

// Makes up names, titles and paragraphs in English or Russian.

declare(strict_types=1);

namespace Books;

use Random\Randomizer;

final class Prose
{
    // Each kind of text is a row of slots, and each slot a choice of phrases.
    private const PHRASES = [
        'en' => [
            'name' => [
                'Amber|Night|Paper|Salt|Winter|Copper|Quiet|Stray',
                'Heron|Quill|Lantern|Fox|Moth|Compass|Badger|Comet',
            ],
            'title' => [
                'The Last|The Hollow|A Borrowed|The Drowned|The Ninth|Smoke &|The Widow\'s|An Unlit',
                'Harbour|Orchard|Signal|Crown|Bridge|Winter|Archive|Engine|Garden|Tide',
            ],
            'sentence' => [
                'By morning|Much later|Without a word|For the third time|When the rain stopped|"Wait," and',
                'the ferryman|her brother|the old cartographer|nobody|the captain\'s daughter|a stranger',
                'carried|had hidden|counted|almost forgot|asked about|burned|mended|went looking for',
                'the letters|a brass key|the last of the coal|two wet coats|the ledger|an unfinished map',
                'below the mill.|at the north gate.|in the dark.|before the bell rang.|and said nothing.',
            ],
        ],
        'ru' => [
            'name' => [
                'Тихий|Ночной|Рыжий|Северный|Бумажный|Медный',
                'Ёж|Фонарь|Ворон|Компас|Лис|Маяк',
            ],
            'title' => [
                'Последний|Забытый|Чужой|Девятый|Стеклянный|Долгий',
                'причал|сад|сигнал|мост|архив|берег|рейс|февраль',
            ],
            'sentence' => [
                'К утру|Много позже|Не сказав ни слова,|В третий раз|Когда дождь стих,',
                'паромщик|её брат|старый картограф|капитан|незнакомец|сторож',
                'принёс|спрятал|пересчитал|чуть не забыл|сжёг|отыскал',
                'письма|медный ключ|остатки угля|судовой журнал|недорисованную карту',
                'у мельницы.|за воротами.|в темноте.|до первого колокола.|— и ушёл.',
            ],
        ],
    ];

    /** @var array<string, list<list<string>>> */
    private array $slots = [];

    public function __construct(private Randomizer $random, public readonly string $language)
    {
        foreach (self::PHRASES[$language] as $kind => $slots) {
            $this->slots[$kind] = array_map(fn (string $slot): array => explode('|', $slot), $slots);
        }
    }

    public function name(): string
    {
        return $this->compose('name');
    }

    public function title(): string
    {
        return $this->compose('title');
    }

    public function paragraph(): string
    {
        $sentences = [];
        for ($left = $this->random->getInt(2, 7); $left > 0; $left--) {
            $sentences[] = $this->compose('sentence');
        }
        return implode(' ', $sentences);
    }

    /** About 1,200 to 3,000 words. */
    public function chapter(): string
    {
        $paragraphs = [];
        for ($left = $this->random->getInt(22, 55); $left > 0; $left--) {
            $paragraphs[] = $this->paragraph();
        }
        return implode("\n\n", $paragraphs);
    }

    private function compose(string $kind): string
    {
        $phrases = [];
        foreach ($this->slots[$kind] as $choices) {
            $phrases[] = $choices[$this->random->getInt(0, count($choices) - 1)];
        }
        return implode(' ', $phrases);
    }
}
