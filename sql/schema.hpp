// What a database says of its own tables, as far as the connection's user may see.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/database.hpp"

namespace stoker::db {

struct TableInfo {
  std::string name;
  bool is_view = false;
  std::string text;  // A view's SQL; a table's comment in MySQL, and its whole definition in SQLite.
};

struct ColumnInfo {
  std::string name;
  std::string type;  // In lower case: "timestamp".
  bool has_charset = false;
};

struct TriggerInfo {
  std::string name;
  std::string table;
  std::string text;  // Ends with the trigger's body.
};

// A foreign key that changes `table` when `parent` changes.
struct Cascade {
  std::string table;
  std::string parent;
};

class Schema {
 public:
  explicit Schema(Database& database) : database_(database) {}

  [[nodiscard]] bool is_sqlite() { return database_.dialect() == Dialect::sqlite; }
  // Ordinary tables only, by name.
  std::vector<std::string> tables();
  std::vector<std::string> primary_key(const std::string& table);
  std::optional<TableInfo> table(const std::string& name);
  std::vector<ColumnInfo> columns(const std::string& table);
  std::vector<TriggerInfo> triggers();
  // Those that fire no triggers, so none in SQLite.
  std::vector<Cascade> silent_cascades();

 private:
  Rows ask(const std::string& sql);

  Database& database_;
};

}  // namespace stoker::db
