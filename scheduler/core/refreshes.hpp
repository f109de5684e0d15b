// Rebuilds entries for their age alone: a view's `refresh` and `ttl`.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

Instant refresh_due(const ViewState& view);
void refresh_old_entries(Model& model, ViewState& view);

}  // namespace stoker::core
