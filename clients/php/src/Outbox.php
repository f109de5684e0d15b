<?php

declare(strict_types=1);

namespace Stoker;

/** Records events in the app's own transaction, so that they are sent exactly if it commits. */
final class Outbox
{
    private readonly SqlTable $table;

    public function __construct(\PDO|\mysqli $db, string $table = 'stoker_outbox')
    {
        $this->table = new SqlTable($db, $table);
    }

    /**
     * Says that these tags changed. Call it before the commit; it neither begins nor ends a transaction.
     *
     * @param array<string> $tags
     * @param \DateTimeInterface|int|null $at When the event is to fire; an int is Unix seconds.
     * @throws StokerError
     */
    public function changed(array $tags, \DateTimeInterface|int|null $at = null): void
    {
        $time = $at === null ? null : gmdate('Y-m-d H:i:s', Time::seconds($at));
        foreach (array_chunk(Tag::checked($tags), SqlTable::ROWS_PER_STATEMENT) as $chunk) {
            $rows = implode(', ', array_fill(0, count($chunk), '(?, ?)'));
            $params = array_merge(...array_map(static fn (string $tag): array => [$tag, $time], $chunk));
            $this->table->run("INSERT INTO {$this->table->name} (tag, at) VALUES $rows", $params);
        }
    }
}
