// Rebuilds the model from the state's log, and resumes the work that the last run left.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

// Throws DecodeError.
void replay(Model& model, const Block& block);
void resume(Model& model);

}  // namespace stoker::core
