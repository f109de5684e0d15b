// The files of this directory, as CMake has built them into the binary.
#pragma once

#include <string_view>

namespace stoker {

// Empty if there is none of that name.
std::string_view dashboard_file(std::string_view name);

}  // namespace stoker
