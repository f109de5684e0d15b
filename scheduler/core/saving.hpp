// Writes the model as records, decides when they are committed, and keeps the log short.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

void save_view(Model& model, const ViewState& view);
void save_entry(Model& model, EntryId id);
// The same, where the entry's tags are at hand.
void save_entry(Model& model, EntryId id, const std::vector<std::string_view>& tags);
void save_look_up(Model& model, ViewId view, const LookUp& look_up);
void save_sync(Model& model, std::string_view store, const Watch& watch);
// Keeps the ceiling on disk above the next lease's id.
void reserve_lease_ids(Model& model);

std::optional<Block> next_block(Model& model);
void block_saved(Model& model);
void block_failed(Model& model, const std::string& error);
// When next_block() will have something.
Instant save_due(const Model& model);
Refusal cannot_save(const Model& model);

WallTime wall_time(const Model& model, Instant instant);

}  // namespace stoker::core
