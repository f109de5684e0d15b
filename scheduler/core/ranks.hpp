// The order of entries within a lane: by priority, then the edited page, then by popularity.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

Rank rank_of(const Model& model, EntryId id);
// For a job on the view as a whole.
Rank rank_of(const ViewState& view);

// Of the pages that one tag touched, those that are about it, and do not merely list it.
std::vector<EntryId> leading_pages(const Model& model, std::string_view tag,
                                   std::span<const EntryId> touched);
// For a stale entry.
void move_to_front(Model& model, EntryId id);

void add_visits(Model& model, ViewState& view, const std::map<std::string, std::uint32_t>& visits);

}  // namespace stoker::core
