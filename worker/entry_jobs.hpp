// Does the jobs that hold entries, and give a result for each: `build`, `remove` and `probe`.
#pragma once

#include "worker/job_runner.hpp"

namespace stoker {

// It throws only before the first write.
void run_entry_job(const Job& job, OpenRecipe& open, const JobHooks& hooks, Instant until, Report& report);

}  // namespace stoker
