// Events that wait for their time.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

void keep_timed(Model& model, const record::Timed& event);
void forget_timed(Model& model, WallTime at);
void save_timed(Model& model);
void fire_timed(Model& model);
Instant timed_due(const Model& model);

}  // namespace stoker::core
