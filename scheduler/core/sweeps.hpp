// Walks each view's keys in its store, and has the lost ones built again.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// Values may have been lost: the view is swept from its start, at once.
void sweep_now(Model& model, ViewState& view);
bool store_is_too_small(const ViewState& view);
std::string too_small_warning(const ViewState& view);
// When the view's next sweep job may start.
Instant sweep_due(const ViewState& view);
// Returns false if the walk has ended, and so there is no job.
bool start_sweep(Model& model, ViewState& view, Lease& lease, Job& job);
void sweep_reported(Model& model, const Lease& lease, const Report& report);
void sweep_failed(Model& model, const Lease& lease, const std::string& error);

}  // namespace stoker::core
