// Says what is stale, and why.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

Status status_of(const Model& model);
Why explain(const Model& model, EntryId id);

}  // namespace stoker::core
