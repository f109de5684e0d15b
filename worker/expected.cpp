#include "worker/expected.hpp"

namespace stoker {
namespace {

Match match(const Expected& expected, const std::optional<std::string>& stored) {
  if (stored == expected.write.value) return Match::same;
  if (expected.outcome == Outcome::stored) return stored ? Match::wrong : Match::missing;
  return stored ? Match::left_over : Match::missing_empty;
}

}  // namespace

Expected expect(const View& view, std::string_view params, Reading& reading) {
  std::string key = view.key_of(params);
  // With the view's flags, PHP would try to unserialize an `empty` value.
  if (!reading.exists) return {view.empty ? Outcome::empty : Outcome::removed, {std::move(key), view.empty}};
  return {Outcome::stored, {std::move(key), std::move(reading.value), reading.blank ? 0 : view.flags}};
}

std::vector<Comparison> compare(const View& view, Source& source, Store& store, std::span<const Item> items,
                                Instant until) {
  Readings readings = source.read(items, until);
  std::vector<std::string> keys;
  keys.reserve(items.size());
  for (const Item& item : items) keys.push_back(view.key_of(item.params));
  const auto values = store.read(view, keys);

  std::vector<Comparison> comparisons;
  comparisons.reserve(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    Reading& reading = readings.entries.at(i);
    if (reading.failure) {
      comparisons.push_back({keys[i], Match::unreadable, 0, *reading.failure, std::move(reading.error)});
      continue;
    }
    comparisons.push_back({keys[i], match(expect(view, items[i].params, reading), values[i]),
                           std::hash<std::optional<std::string>>{}(values[i])});
  }
  return comparisons;
}

}  // namespace stoker
