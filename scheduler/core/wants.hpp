// Readers' misses, and the entries that exist only because a reader asked for them.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// The answer, if the want needs no work: it was just built, or cannot be.
std::optional<Reply> answer_want_at_once(Model& model, ViewState& view, const Params& params, bool waits);
// Joins the build that is queued or running, or starts one.
void want_entry(Model& model, ViewState& view, const Params& params, const WaiterList& waiters);

void note_wanted(Model& model, EntryId id, Instant when);
// A build under `lease` found that the entry does not exist.
void note_gone(Model& model, EntryId id, const Lease& lease);
void forget_wanted(Model& model, EntryId id);
// The entries that a view had before it became lazy count as wanted now.
void adopt_lazy_entries(Model& model, ViewState& view);

// Has those removed that are past the view's `idle` or `max_entries`.
void evict_unwanted(Model& model, ViewState& view);
Instant eviction_due(const ViewState& view);

}  // namespace stoker::core
