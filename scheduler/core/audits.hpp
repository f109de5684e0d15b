// Slowly compares each view's stored values with its source, to catch events that were never sent.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

Instant audit_due(const Model& model, const ViewState& view);
// Returns false if there is no job this time.
bool start_audit(Model& model, ViewState& view, Lease& lease, Job& job);
void audit_reported(Model& model, const Lease& lease, const Report& report);

// The job `lease` found the entry wrong, left over or missing.
void suspect(Model& model, const Lease& lease, std::string_view params);
// For an entry about to go, whose removal explains whatever was suspected of it.
void forget_suspect(Model& model, EntryId id);
// Repairs and counts the suspects that no event has explained in time.
void judge_suspects(Model& model);

}  // namespace stoker::core
