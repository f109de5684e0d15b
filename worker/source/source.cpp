#include "worker/source/source.hpp"

#include "sql/open.hpp"
#include "worker/source/sql_source.hpp"

namespace stoker {
namespace {

constexpr std::chrono::seconds check_timeout{10};

}  // namespace

Connections::Connections(Secrets secrets) : secrets_(std::move(secrets)) {}
Connections::~Connections() = default;

std::shared_ptr<db::Database> Connections::database(const SourceConfig& source) {
  auto& [config, database] = open_[source.name];
  if (!database || config != source) {
    config = source;
    database = db::open(source, secrets_, db::Access::read_only);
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
