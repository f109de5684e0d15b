// Look-ups and listings: the jobs that ask the source which entries an event touches.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// Each joins one that is already queued.
void want_look_up(Model& model, ViewState& view, const Binding& binding, const Touch& touch);
void want_listing(Model& model, ViewState& view, const Touch& touch);
// Marks every entry that the view has, and lists it for those that it lacks.
void touch_view(Model& model, ViewState& view, Touch touch);
// Forgets the queued searches. Returns their waiters, which must be released.
WaiterList cancel_searches(Model& model, ViewState& view);

// The oldest look-up that waits in the lane.
const LookUp* next_look_up(ViewState& view, Lane lane);
void start_look_ups(ViewState& view, Lease& lease, Job& job);
void start_listing(ViewState& view, Lease& lease);

void look_ups_reported(Model& model, Lease& lease, const Report& report);
void listing_reported(Model& model, Lease& lease, const Report& report);
// The job brought nothing, and is queued again. With an `error`, it backs off and its waiters are told.
void search_failed(Model& model, Lease& lease, const std::string& error);

}  // namespace stoker::core
