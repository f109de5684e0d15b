#include "worker/store/store.hpp"

#include "protocol/error.hpp"
#include "worker/store/memcached_store.hpp"

namespace stoker {

std::unique_ptr<Store> open_store(const Recipe& recipe, const Secrets& /*secrets*/) {
  if (recipe.store.type == StoreType::memcached) return open_memcached_store(recipe.store);
  throw ConfigError("this worker does not know the type of the store; run one release of stoker everywhere");
}

}  // namespace stoker
