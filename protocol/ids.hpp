// Counters that must not be mixed up.
#pragma once

#include <cstdint>

namespace stoker {

// Advances with each event. The dependency timestamps are values of it.
enum class Clock : std::uint64_t {};
// Names a job. Ids only rise, across restarts too, so they also order the builds of an entry.
enum class LeaseId : std::uint64_t {};
// Names the exact bytes of a recipe.
enum class RecipeHash : std::uint64_t {};

template <typename Counter>
constexpr std::uint64_t number(Counter counter) {
  return static_cast<std::uint64_t>(counter);
}

template <typename Counter>
constexpr Counter after(Counter counter, std::uint64_t steps = 1) {
  return static_cast<Counter>(number(counter) + steps);
}

}  // namespace stoker
