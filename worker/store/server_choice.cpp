#include "worker/store/server_choice.hpp"

#include <memory>
#include <vector>

#include "worker/store/memcached_client.hpp"

namespace stoker::memcached {

ServerChoice make_server_choice(const StoreConfig& store) {
  std::vector<Address> addresses;
  addresses.reserve(store.servers.size());
  for (const std::string& server : store.servers) addresses.push_back(parse_address(server));
  // PHP's Memcached is libmemcached, so their defaults agree.
  return
      [client = std::make_shared<Client>(addresses)](std::string_view key) { return client->server_of(key); };
}

}  // namespace stoker::memcached
