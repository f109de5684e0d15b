// Reads a [store.NAME].
#include <fmt/core.h>

#include <set>

#include "config/address.hpp"
#include "config/readers.hpp"
#include "protocol/text.hpp"

namespace stoker::config {
namespace {

void read_memcached(Table& table, StoreConfig& store) {
  table.read("servers", store.servers);
  table.finish(R"(type = "memcached")");
  table.require("servers", R"(["127.0.0.1:11211"])");
  if (store.servers.empty())
    table.fail("servers", R"(the list is empty; add a server, such as "127.0.0.1:11211")");

  std::set<std::string> seen;
  for (std::string& server : store.servers) {
    if (server.starts_with('/') || server.starts_with("./") || server.starts_with("../")) {
      server = table.resolve(server);
    } else if (!parse_address(server)) {
      table.fail("servers",
                 fmt::format(R"({} is not a server; write "HOST:PORT" or "/path/to/socket")", quote(server)));
    }
    if (!seen.insert(server).second) {
      table.fail("servers", fmt::format("{} is listed twice; remove one", quote(server)));
    }
  }
}

}  // namespace

StoreConfig read_store(Table& table) {
  StoreConfig store{.name = table.name()};
  table.read_choice("type", store.type, {"memcached"});
  read_memcached(table, store);
  return store;
}

}  // namespace stoker::config
