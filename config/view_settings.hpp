// The groups of a view's settings. Each read_ comes before the table's finish(), and each check_ after it.
#pragma once

#include "config/config.hpp"
#include "config/table.hpp"

namespace stoker::config {

// Refuses a name in `with` or `include` that a template could not spell.
void check_names(const Table& table, const std::string& what);

void read_pages(Table& table, View& view);
void check_pages(const Table& table, const View& view);

// When entries come, go and are built again.
void read_lifetime(Table& table, View& view);
void check_lifetime(const Table& table, const View& view);

// How the store keeps a value.
void read_storing(Table& table, View& view);
void check_storing(const Table& table, const Recipe& recipe);

// These may go by path.
void read_refresh(Table& table, View& view);
void read_order(Table& table, View& view);

// Pages from the app. `source` and `keys_source` are the names that those settings give.
void read_fetching(Table& table, View& view, std::string& keys_source);
bool is_fetched(const Table& table, const std::string& source, const Config& config);
void check_fetching(Table& table, Recipe& recipe, const std::string& keys_source, const Config& config);

void read_fragments(Table& table, View& view);
void check_fragments(Table& table, const View& view);
// Refuses an `include` that names no fragment, and a cycle. `tables` and `recipes` are in one order.
void check_includes(std::vector<Table>& tables, const std::vector<Recipe>& recipes);

}  // namespace stoker::config
