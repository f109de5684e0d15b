// Reads [outbox].
#include "config/pick.hpp"
#include "config/readers.hpp"

namespace stoker::config {
namespace {

std::vector<TagPattern> read_patterns(Table& table, const std::string& name) {
  std::vector<std::string> texts;
  table.read(name, texts);
  std::vector<TagPattern> patterns;
  patterns.reserve(texts.size());
  for (const std::string& text : texts)
    patterns.push_back(table.located(name, [&] { return TagPattern(text); }));
  return patterns;
}

TableWatch read_watch(Table& watches, const std::string& name) {
  if (!watches.is(name, Setting::Type::table)) return {.table = name, .tags = read_patterns(watches, name)};
  Table table = watches.table(name);
  TableWatch watch{.table = name, .tags = read_patterns(table, "tags")};
  if (table.read("columns", watch.columns) && watch.columns.empty())
    table.fail("columns", "the list is empty; name a column, or remove it so that every update counts");
  if (table.is("at", Setting::Type::string)) {
    table.read("at", watch.at.emplace_back());
  } else {
    table.read("at", watch.at);
  }
  table.finish();
  table.require("tags", R"(["post/{id}"])");
  return watch;
}

}  // namespace

OutboxConfig read_outbox(Table& table, const Config& config) {
  OutboxConfig outbox;
  std::string source;
  table.read("source", source);
  table.read("table", outbox.table);
  table.read("poll", outbox.poll);
  Table watches = table.table("watch");
  table.finish();
  outbox.source = pick_database(table, "source", source, config.sources);
  for (const std::string& name : watches.names()) {
    if (name == outbox.table) watches.fail(name, "the outbox cannot watch itself; remove this");
    outbox.watches.push_back(read_watch(watches, name));
  }
  return outbox;
}

}  // namespace stoker::config
