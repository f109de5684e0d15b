#include "worker/source/source.hpp"

#include "sql/database.hpp"
#include "worker/source/sql_source.hpp"

namespace stoker {
namespace {

constexpr std::chrono::seconds check_timeout{10};

std::unique_ptr<db::Database> open_database(const SourceConfig& source, const Secrets& secrets) {
  if (source.type == SourceType::sqlite) {
    return db::open_sqlite({.name = source.name, .path = source.path}, db::Access::read_only);
  }
  const auto password = secrets.find(source.name);
  return db::open_mysql({.name = source.name,
                         .host = source.host,
                         .port = source.port,
                         .socket = source.socket,
                         .user = source.user,
                         .password = password == secrets.end() ? "" : password->second,
                         .database = source.database,
                         .tls_ca = source.tls_ca},
                        db::Access::read_only);
}

}  // namespace

Connections::Connections(Secrets secrets) : secrets_(std::move(secrets)) {}
Connections::~Connections() = default;

std::shared_ptr<db::Database> Connections::database(const SourceConfig& source) {
  auto& [config, database] = open_[source.name];
  if (!database || config != source) {
    config = source;
    database = open_database(source, secrets_);
  }
  return database;
}

void Connections::check(const SourceConfig& source) {
  database(source)->describe("SELECT 1", std::chrono::steady_clock::now() + check_timeout);
}

std::unique_ptr<Source> open_source(const Recipe& recipe, Connections& connections) {
  return open_sql_source(recipe.view, connections.database(recipe.source));
}

}  // namespace stoker
