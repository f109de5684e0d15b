// The running totals from which an Overview is made without a walk over the entries.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>
#include <memory>
#include <span>

#include "scheduler/core/lane.hpp"
#include "scheduler/core/overview.hpp"

namespace stoker::core {

struct RecipeVersion;

struct ViewMeasures {
  std::map<Instant, std::size_t> stale_since;  // How many entries wait for a cause of each age.
  std::uint64_t failures = 0;
};

struct RecentEvent {
  EventSummary summary;
  // Keys are spelled only when someone looks. The next event writes over these places, which spares it
  // the atomic counts of the versions.
  std::array<std::pair<std::shared_ptr<const RecipeVersion>, Params>, 6> places;
  std::size_t used = 0;

  [[nodiscard]] auto entries() const { return std::span(places).first(used); }
};

struct Measures {
  Instant started_at;
  std::uint64_t events = 0;
  PerLane<std::size_t> depths{};
  PerLane<Lags> lags;
  std::deque<Period> history;
  std::array<RecentEvent, 32> recent;  // By their clocks, in a ring.
  // For the few stale entries whose cause was replaced: they have waited since the first.
  absl::flat_hash_map<EntryId, std::pair<Cause, Lane>> first_causes;
};

}  // namespace stoker::core
