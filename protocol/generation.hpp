// The one part of a store's generation that the scheduler reads.
#pragma once

#include <string_view>

namespace stoker {

// Ends the generation of a store that holds nothing. `TRUNCATE` and `rm -r dir/*` leave no other trace.
inline constexpr std::string_view empty_store_mark = " empty";

}  // namespace stoker
