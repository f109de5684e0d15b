// The jobs that lease a batch of entries, from their start to their report.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

std::optional<LaneQueue::Front> next_queued(const Model& model, ViewState& view, Lane lane);
JobKind job_for(const ViewState& view, const Entry& entry);
Fence fence_before(const Model& model, const ViewState& view, LeaseId before);
// Returns false if no entry was ready after all.
bool start_batch(Model& model, ViewState& view, Lease& lease, Job& job);

// Leaves in the lease the entries whose writes are unknown.
void batch_reported(Model& model, Lease& lease, Report& report);
// The lease has ended with no word of its entries. If it was `sent`, their writes may still arrive.
void batch_lost(Model& model, Lease& lease, bool sent);
// A report whose lease has ended. Its writes cannot hold, but may have destroyed good values.
void late_report(Model& model, const Report& report);

}  // namespace stoker::core
