// Reads a [source.NAME].

#include "config/readers.hpp"
#include "config/secret.hpp"

namespace stoker::config {
namespace {

void read_sqlite(Table& table, SourceConfig& source) {
  table.read_path("path", source.path);
  table.finish(R"(type = "sqlite")");
  table.require("path", R"("site.db")");
}

void read_mysql(Table& table, SourceConfig& source, Secrets& secrets) {
  if (!table.has("socket")) source.host = "127.0.0.1";
  table.read("host", source.host);
  table.read("port", source.port, 1);
  table.read_path("socket", source.socket);
  table.read("user", source.user);
  table.read("database", source.database);
  table.read_path("tls_ca", source.tls_ca);
  if (auto password = read_secret(table, "password")) secrets[source.name] = std::move(*password);
  table.finish(R"(type = "mysql")");
  table.exclude("socket", {"host", "port"});
  table.require("user", R"("stoker")");
  table.require("database", R"("site")");
}

}  // namespace

SourceConfig read_source(Table& table, Secrets& secrets) {
  SourceConfig source{.name = table.name()};
  table.read_choice("type", source.type, {"sqlite", "mysql", "http"});
  switch (source.type) {
    case SourceType::sqlite:
      read_sqlite(table, source);
      break;
    case SourceType::mysql:
      read_mysql(table, source, secrets);
      break;
    case SourceType::http:
      read_app(table, source, secrets);
      break;
  }
  return source;
}

}  // namespace stoker::config
