// Chooses the next job for each idle worker, and grants its lease.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

void dispatch_jobs(Model& model);
// Whether a worker could be given a job, now or once the last run's leases have ended.
bool has_jobs(Model& model);

}  // namespace stoker::core
