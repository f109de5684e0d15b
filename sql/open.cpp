#include "sql/open.hpp"

namespace stoker::db {

std::unique_ptr<Database> open(const SourceConfig& source, const Secrets& secrets, Access access) {
  if (source.type == SourceType::sqlite)
    return open_sqlite({.name = source.name, .path = source.path}, access);
  const auto password = secrets.find(source.name);
  return open_mysql({.name = source.name,
                     .host = source.host,
                     .port = source.port,
                     .socket = source.socket,
                     .user = source.user,
                     .password = password == secrets.end() ? "" : password->second,
                     .database = source.database,
                     .tls_ca = source.tls_ca},
                    access);
}

}  // namespace stoker::db
