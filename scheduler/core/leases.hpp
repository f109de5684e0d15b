// Follows workers and their leases: heartbeats, renewals, reports and expiry.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

void hear_worker(Model& model, const WorkerId& name, ToScheduler message);
void recall_lease(Model& model, LeaseId id);
// Ends the leases that have run out, and forgets the workers that have fallen silent.
void expire_leases(Model& model);

}  // namespace stoker::core
