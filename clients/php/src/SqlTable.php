<?php

declare(strict_types=1);

namespace Stoker;

/**
 * Runs statements on one table, through the app's own PDO or mysqli connection.
 *
 * @internal
 */
final class SqlTable
{
    /** Under every SQLite's limit of 999 parameters, at two a row. */
    public const ROWS_PER_STATEMENT = 400;

    /** Quoted, in the way that MySQL and SQLite share. */
    public readonly string $name;

    public function __construct(private readonly \PDO|\mysqli $db, string $name)
    {
        $this->name = '`' . str_replace('`', '``', $name) . '`';
    }

    /**
     * Throws on failure, whichever error mode the app has chosen.
     *
     * @param list<?string> $params
     * @return list<list<mixed>>
     */
    public function run(string $sql, array $params): array
    {
        try {
            $statement = $this->db->prepare($sql);
            if ($statement === false || !$statement->execute($params)) {
                $failed = $statement ?: $this->db;
                $cause = $this->db instanceof \PDO ? $failed->errorInfo()[2] : $failed->error;
                throw new StokerError('unavailable', "cannot use the table $this->name: $cause");
            }
            if ($statement instanceof \PDOStatement) {
                return $statement->columnCount() > 0 ? $statement->fetchAll(\PDO::FETCH_NUM) : [];
            }
            $result = $statement->get_result();
            return $result === false ? [] : $result->fetch_all();
        } catch (\PDOException | \mysqli_sql_exception $error) {
            throw new StokerError('unavailable', "cannot use the table $this->name: {$error->getMessage()}", $error);
        }
    }
}
