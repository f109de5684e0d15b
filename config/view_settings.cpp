#include "config/view_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/limits.hpp"

namespace stoker::config {
namespace {

using namespace std::chrono_literals;

void needs(const Table& table, std::string_view name, bool met, std::string_view condition) {
  if (table.has(name) && !met)
    table.fail(name, fmt::format("this has no effect without {}; add that, or remove this", condition));
}

}  // namespace

void check_names(const Table& table, const std::string& what) {
  for (const std::string& name : table.names()) {
    if (name.empty() || name == "rows" || name.find_first_of(". {}") != std::string::npos)
      table.fail(name, what + R"( cannot have this name; use letters, digits and _, and not "rows")");
  }
}

void read_pages(Table& table, View& view) {
  table.read("per_page", view.per_page, 1);
  table.read("max_pages", view.max_pages, 1, limits::pages);
  if (view.per_page != 0) std::erase(view.key_columns, "page");
}

void check_pages(const Table& table, const View& view) {
  needs(table, "max_pages", view.per_page != 0, "`per_page`");
  if (view.per_page != 0 && view.key_columns.size() == view.key.variables().size())
    table.fail("key", "every page would have this one key; put {page} in it");
}

void read_lifetime(Table& table, View& view) {
  table.read("lazy", view.lazy);
  table.read("idle", view.idle, 1s);
  table.read("max_entries", view.max_entries, 1);
  read_refresh(table, view);
  table.read("throttle", view.throttle);
}

void check_lifetime(const Table& table, const View& view) {
  for (const char* name : {"idle", "max_entries"}) needs(table, name, view.lazy, "`lazy = true`");
  const auto too_soon = [&](const auto& path) { return view.throttle > path.second; };
  if ((view.refresh != Duration{} && view.throttle > view.refresh) ||
      std::any_of(view.refresh_by_path.begin(), view.refresh_by_path.end(), too_soon))
    table.fail("throttle", "this is longer than `refresh`, so both cannot hold; shorten it");
  if (view.ttl != Duration{} && view.throttle > view.ttl / 2)
    table.fail("throttle",
               "a value could expire before it may be built again; keep this under half of `ttl`");
}

void read_storing(Table& table, View& view) {
  table.read("flags", view.flags);
  table.read("ttl", view.ttl, 4s);
  table.read_choice("hash_key", view.hash_key, {"", "md5", "sha1"});
  table.read("gzip", view.gzip);
}

void check_storing(const Table& table, const Recipe& recipe) {
  const StoreType type = recipe.store.type;
  for (const char* name : {"flags", "ttl"}) {
    if (table.has(name) && type != StoreType::memcached)
      table.fail(name, "only memcached has this; remove it, or use another store");
  }
  if (recipe.view.gzip && type == StoreType::table)
    table.fail("gzip", "a table holds plain values; remove this, or use another store");
}

}  // namespace stoker::config
