#include "worker/source/selection.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "protocol/text.hpp"

namespace stoker {
namespace {

std::string select(std::string_view what, std::string_view query, std::string_view where) {
  return fmt::format("SELECT {} FROM ({}) AS stoker_rows{}{}", what, query, where.empty() ? "" : " WHERE ",
                     where);
}

std::string is_in(const db::Column& column, const std::vector<std::string>& literals) {
  return fmt::format("{} IN ({})", db::identifier(column.name), join(literals, ","));
}

std::size_t most_varied_column(std::size_t columns, std::span<const Tuple> tuples) {
  std::size_t best = 0;
  std::size_t most = 0;
  for (std::size_t column = 0; columns > 1 && column < columns; ++column) {
    std::vector<std::string_view> values;
    for (const Tuple& tuple : tuples) values.emplace_back(tuple[column]);
    sort_unique(values);
    if (values.size() < most) continue;
    best = column;
    most = values.size();
  }
  return best;
}

}  // namespace

std::string select_all(std::string_view query, std::string_view where, std::string_view order) {
  std::string sql = select("*", query, where);
  if (!order.empty()) sql.append(" ORDER BY ").append(order);
  return sql;
}

std::string select_distinct(db::Database& database, std::string_view query,
                            const std::vector<std::string>& columns, std::string_view where) {
  std::vector<std::string> values;
  std::vector<std::string> tie_breakers;
  for (const std::string& column : columns) {
    auto [value, tie_breaker] = database.exactly(db::identifier(column));
    values.push_back(std::move(value));
    tie_breakers.push_back(std::move(tie_breaker));
  }
  return select(fmt::format("DISTINCT {}, {}", join(values), join(tie_breakers)), query, where);
}

// `(a, b) IN ((1, 2), (1, 3))` over a derived table scans all of it; `a IN (1) AND b IN (2, 3)` does not.
std::string any_of_tuples(db::Database& database, std::span<const db::Column> columns,
                          std::span<const Tuple> tuples) {
  const std::size_t varied = most_varied_column(columns.size(), tuples);
  std::map<std::string, std::vector<std::string>> groups;  // By the condition on the other columns.
  for (const Tuple& tuple : tuples) {
    std::string others;
    std::vector<std::string> own;
    bool fit = true;
    for (std::size_t i = 0; fit && i < columns.size(); ++i) {
      std::vector<std::string> literals = database.spellings(tuple[i], columns[i].kind);
      fit = !literals.empty();
      if (i == varied) {
        own = std::move(literals);
      } else {
        others += is_in(columns[i], literals) + " AND ";
      }
    }
    if (fit) std::move(own.begin(), own.end(), std::back_inserter(groups[others]));
  }
  std::vector<std::string> terms;
  terms.reserve(groups.size());
  for (const auto& [others, literals] : groups) terms.push_back(others + is_in(columns[varied], literals));
  return join(terms, " OR ");
}

bool fits(db::Database& database, std::span<const db::Column> columns, const Tuple& tuple) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].kind == db::Kind::null || columns[i].kind == db::Kind::text) continue;
    if (database.spellings(tuple[i], columns[i].kind).empty()) return false;
  }
  return true;
}

bool params_of(db::Row row, std::span<const std::size_t> positions, Params& params) {
  params.clear();
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const db::Cell& cell = row[positions[i]];
    if (cell.kind == db::Kind::null) return false;
    if (i > 0) params += '/';
    append_escaped(params, cell.text);
  }
  return true;
}

std::vector<Params> entries_of(const db::Rows& rows, std::span<const std::size_t> positions) {
  std::vector<Params> entries;
  entries.reserve(rows.size());
  Params params;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (params_of(rows[row], positions, params)) entries.push_back(params);
  }
  sort_unique(entries);
  return entries;
}

std::vector<std::size_t> consecutive(std::size_t first, std::size_t count) {
  std::vector<std::size_t> positions(count);
  std::iota(positions.begin(), positions.end(), first);
  return positions;
}

}  // namespace stoker
