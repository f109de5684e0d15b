// Finds the views that a key could belong to, without a scheduler.
#pragma once

#include <string_view>
#include <vector>

#include "config/config.hpp"

namespace stoker::cli {

// The views whose `key` fits, those with the most fixed text first. Throws Error if there is none.
std::vector<const Recipe*> possible_owners(const Config& config, std::string_view key);

}  // namespace stoker::cli
