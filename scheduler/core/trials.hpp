// Has a worker try each recipe of an edited configuration, so that a broken edit changes nothing.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

void propose(Model& model, const std::vector<Recipe>& recipes);
// When a candidate may next be tried.
Instant trial_due(const Candidate& candidate);
void trial_reported(Model& model, const Lease& lease, const Report& report);
void trial_lost(Model& model, const Lease& lease, const std::string& error);

}  // namespace stoker::core
