#include "scheduler/core/keys.hpp"

#include <algorithm>

#include "protocol/log.hpp"
#include "protocol/text.hpp"
#include "scheduler/core/entries.hpp"

namespace stoker::core {
namespace {

std::optional<EntryId> owner_of(const Model& model, EntryId id, const std::string& key) {
  return model.graph.find_owner(key, [&](EntryId other) {
    return share_keys(model.view_of(id).recipe(), model.view_of(other).recipe()) &&
           model.key_of(other) == key;
  });
}

std::string name_entry(const Model& model, EntryId id) {
  const std::string_view params = model.graph[id].params.view();
  return "view " + quote(model.view_of(id).view().name) + (params.empty() ? "" : " (" + quote(params) + ")");
}

}  // namespace

void claim_key(Model& model, EntryId id) {
  const std::string key = model.key_of(id);
  auto owner = owner_of(model, id, key);
  Entry& entry = model.graph[id];
  if (owner && model.view_of(*owner).retired && !model.graph[*owner].leased) {
    // Its value is overwritten rather than removed, so there is no gap.
    entry.unfenced = entry.unfenced || model.graph[*owner].unfenced;
    drop(model, *owner);
    owner = owner_of(model, id, key);
  }
  entry.rival = owner.has_value();
  if (owner) {
    model.rivals.emplace(*owner, id);
  } else {
    model.graph.own_key(id, key);
  }
}

std::vector<EntryId> give_up_key(Model& model, EntryId id) {
  std::vector<EntryId> heirs;
  if (model.graph[id].rival) {
    if (const auto owner = owner_of(model, id, model.key_of(id))) model.rivals.erase({*owner, id});
    return heirs;
  }
  auto pair = model.rivals.lower_bound({id, 0});
  for (; pair != model.rivals.end() && pair->first == id; pair = model.rivals.erase(pair))
    heirs.push_back(pair->second);
  return heirs;
}

void contest_key(Model& model, EntryId rival) {
  const EntryId owner = owner_of(model, rival, model.key_of(rival)).value();
  const Entry& holder = model.graph[owner];
  if (holder.stale && !holder.failing) {
    // The owner may turn out not to exist.
    model.graph[rival].again = false;
    block(model, rival, owner);
    return;
  }
  if (holder.absent && !holder.stale) {
    // An `empty` value gives way to a real one.
    enqueue(model, rival);
    drop(model, owner);
    return;
  }
  const std::string error =
      fmt::format("{} and {} both make the key {}; give them different keys, or different stores",
                  name_entry(model, owner), name_entry(model, rival), quote(model.key_of(rival)));
  if (!model.graph[rival].failing) log::error("{}", error);
  record_failure(model, rival, error, Backoff::entry_cap);
  retry_later(model, rival);
}

std::vector<EntryId> find_key(const Model& model, std::string_view key) {
  std::vector<EntryId> owners;
  static_cast<void>(model.graph.find_owner(key, [&](EntryId id) {
    if (!model.view_of(id).retired && model.key_of(id) == key) owners.push_back(id);
    return false;
  }));
  std::sort(owners.begin(), owners.end());
  return owners;
}

std::string describe(const Model& model, EntryId id) {
  return fmt::format("key {} of view {}", quote(model.key_of(id)), quote(model.view_of(id).view().name));
}

}  // namespace stoker::core
