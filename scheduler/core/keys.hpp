// Gives each key of a store to one entry, so that a key never has two leases.
//
// Another entry that spells the same key is its rival. A rival is only probed: if it does not exist it is
// forgotten, and if it does it fails, until the owner goes and it inherits the key.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// Makes the entry the owner of its key, or a rival.
void claim_key(Model& model, EntryId id);
// For an entry about to go. Returns its rivals, which must each claim the key again.
std::vector<EntryId> give_up_key(Model& model, EntryId id);
// A probe found that the rival exists.
void contest_key(Model& model, EntryId rival);

struct PageConflict {
  EntryId owner;
  std::string error;
};
// Lets the entry have this many pages, unless one's key belongs to another entry.
std::optional<PageConflict> claim_pages(Model& model, EntryId id, std::uint32_t pages);

// The key's owner in each store that has it, retired views aside.
std::vector<EntryId> find_key(const Model& model, std::string_view key);
// key "f1c2" of view "chapter"
std::string describe(const Model& model, EntryId id);

}  // namespace stoker::core
