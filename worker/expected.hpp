// Says what the store should hold for an entry. Builds, audits and `stoker verify` all ask here.
#pragma once

#include "worker/source/source.hpp"
#include "worker/store/store.hpp"

namespace stoker {

struct Expected {
  Outcome outcome{};  // `stored`, `empty` or `removed`.
  Write write;
};

// Takes the value out of `reading`, which must not be a failure.
Expected expect(const View& view, std::string_view params, Reading& reading);

enum class Match : std::uint8_t {
  same,
  wrong,
  missing,
  missing_empty,  // Only an entry that was once touched gets the view's `empty`, so this may be in order.
  left_over,
  unreadable,  // The source failed.
};

struct Comparison {
  std::string key;
  Match match{};
  std::size_t stored_hash = 0;  // Tells whether the store's value changes from one comparison to the next.
  Outcome failure{};            // For `unreadable`, as is `error`.
  std::string error;
};

// Reads the source and then the store, and gives one comparison for each item. Throws what Store::read does.
std::vector<Comparison> compare(const View& view, Source& source, Store& store, std::span<const Item> items,
                                Instant until);

}  // namespace stoker
