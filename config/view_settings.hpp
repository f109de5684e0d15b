// The groups of a view's settings. Each read_ comes before the table's finish(), and each check_ after it.
#pragma once

#include "config/config.hpp"
#include "config/table.hpp"

namespace stoker::config {

void read_pages(Table& table, View& view);
void check_pages(const Table& table, const View& view);

// When entries come, go and are built again.
void read_lifetime(Table& table, View& view);
void check_lifetime(const Table& table, const View& view);

// How the store keeps a value.
void read_storing(Table& table, View& view);
void check_storing(const Table& table, const Recipe& recipe);

void read_fragments(Table& table, View& view);
void check_fragments(Table& table, const View& view);
// Refuses an `include` that names no fragment, and a cycle. `tables` and `recipes` are in one order.
void check_includes(std::vector<Table>& tables, const std::vector<Recipe>& recipes);

}  // namespace stoker::config
