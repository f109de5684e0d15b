#include "sql/schema.hpp"

#include <fmt/core.h>

namespace stoker::db {
namespace {

constexpr std::chrono::seconds timeout{5};

template <typename Make>
auto each_row(const Rows& rows, const Make& make) {
  std::vector<decltype(make(rows[0]))> made;
  made.reserve(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) made.push_back(make(rows[row]));
  return made;
}

}  // namespace

Rows Schema::ask(const std::string& sql) {
  return database_.query(sql, std::chrono::steady_clock::now() + timeout);
}

std::vector<std::string> Schema::tables() {
  const char* sql = is_sqlite()
                        ? "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' "
                          "AND name NOT GLOB 'sqlite_*' ORDER BY 1"
                        : "SELECT table_name FROM information_schema.tables "
                          "WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' ORDER BY 1";
  return each_row(ask(sql), [](Row row) { return row[0].text; });
}

std::vector<std::string> Schema::primary_key(const std::string& table) {
  const std::string literal = database_.text_literal(table);
  const std::string sql =
      is_sqlite()
          ? fmt::format("SELECT name FROM pragma_table_info({}) WHERE pk ORDER BY pk", literal)
          : fmt::format(
                "SELECT column_name FROM information_schema.statistics WHERE table_schema = DATABASE() "
                "AND table_name = {} AND index_name = 'PRIMARY' ORDER BY seq_in_index",
                literal);
  return each_row(ask(sql), [](Row row) { return row[0].text; });
}

std::optional<TableInfo> Schema::table(const std::string& name) {
  const std::string literal = database_.text_literal(name);
  const std::string here = "WHERE table_schema = DATABASE() AND table_name = " + literal;
  const Rows rows = ask(is_sqlite() ? "SELECT name, type = 'view', sql FROM sqlite_schema "
                                      "WHERE type IN ('table', 'view') AND name COLLATE NOCASE = " +
                                          literal
                                    : "SELECT table_name, table_type = 'VIEW', table_comment "
                                      "FROM information_schema.tables " +
                                          here);
  if (rows.size() == 0) return std::nullopt;
  TableInfo table{rows[0][0].text, rows[0][1].text == "1", rows[0][2].text};
  if (table.is_view && !is_sqlite()) {
    const Rows view = ask("SELECT view_definition FROM information_schema.views " + here);
    table.text = view.size() == 0 ? "" : view[0][0].text;
  }
  return table;
}

std::vector<ColumnInfo> Schema::columns(const std::string& table) {
  const std::string literal = database_.text_literal(table);
  const std::string sql =
      is_sqlite() ? fmt::format("SELECT name, lower(type), 0 FROM pragma_table_xinfo({})", literal)
                  : "SELECT column_name, LOWER(data_type), character_set_name <> 'binary' "
                    "FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = " +
                        literal;
  return each_row(ask(sql), [](Row row) { return ColumnInfo{row[0].text, row[1].text, row[2].text == "1"}; });
}

std::vector<TriggerInfo> Schema::triggers() {
  const char* sql = is_sqlite()
                        ? "SELECT name, tbl_name, sql FROM sqlite_schema WHERE type = 'trigger' ORDER BY 1"
                        : "SELECT trigger_name, event_object_table, action_statement "
                          "FROM information_schema.triggers WHERE trigger_schema = DATABASE() ORDER BY 1";
  return each_row(ask(sql), [](Row row) { return TriggerInfo{row[0].text, row[1].text, row[2].text}; });
}

std::vector<Cascade> Schema::silent_cascades() {
  if (is_sqlite()) return {};
  const Rows rows = ask(
      "SELECT DISTINCT table_name, referenced_table_name FROM information_schema.referential_constraints "
      "WHERE constraint_schema = DATABASE() "
      "AND (delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL')) ORDER BY 1, 2");
  return each_row(rows, [](Row row) { return Cascade{row[0].text, row[1].text}; });
}

}  // namespace stoker::db
