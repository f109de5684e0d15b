// Parses a column's JSON into nested values.
#pragma once

#include <string>

#include "worker/render/value.hpp"

namespace stoker::render {

inline constexpr std::size_t max_data_depth = 64;

// Members keep their order, and numbers their spelling. Throws Error if it is not JSON, or is too deep.
Value parse_json_data(const std::string& text);

}  // namespace stoker::render
