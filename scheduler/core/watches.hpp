// Asks each store, every second, whether it has lost its values wholesale: a restart or a flush.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// Call it when the recipes have changed.
void adopt_stores(Model& model);
// When a watch job on the view's store may start.
Instant watch_due(const Model& model, const ViewState& view);
void start_watch(Model& model, const ViewState& view, Lease& lease, Job& job);
void note_written(Model& model, const Lease& lease);
void watch_reported(Model& model, const Lease& lease, const Report& report);
void watch_failed(Model& model, const Lease& lease, const std::string& error);

}  // namespace stoker::core
