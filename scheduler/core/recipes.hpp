// Brings the views in line with the configuration.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// Rebuilds the views whose output may differ, and retires those that are gone or have other keys.
void adopt_recipes(Model& model, const std::vector<Recipe>& recipes);
// Forgets the retired views whose keys have been removed.
void forget_retired_views(Model& model);

}  // namespace stoker::core
