// Works out what an event touches.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// The clock must have been advanced for the event.
void apply_event(Model& model, std::span<const std::string> tags, const WaiterList& waiters);
// What the event would touch, and by which rule.
DryRun rehearse_event(const Model& model, std::span<const std::string> tags);

}  // namespace stoker::core
