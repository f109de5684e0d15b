// Answers the requests of apps and of the command line.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

void handle_request(Model& model, RequestId id, const Request& request);

}  // namespace stoker::core
