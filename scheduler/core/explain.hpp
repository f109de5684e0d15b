// Says what is stale, and why.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

Status status_of(const Model& model);
Overview overview_of(const Model& model);
Entries entries_of(const Model& model, const ViewState& view, std::size_t from);
Why explain(const Model& model, EntryId id);

}  // namespace stoker::core
