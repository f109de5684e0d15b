// Keeps an app that answers 404 to everything from emptying its view.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// Whether the entry's next build must keep its value even if the page is gone.
bool brake_keeps(const Model& model, EntryId id);
// Its build found no page, and kept the value.
void hold_removal(Model& model, EntryId id);
// Its page is back, or it is about to be forgotten.
void release_hold(Model& model, EntryId id);
// Lets the held removals through, or fails them, as soon as the outcome is certain.
void judge_removals(Model& model, ViewState& view);

}  // namespace stoker::core
