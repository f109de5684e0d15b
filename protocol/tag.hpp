// Tags: the names of pieces of content, as paths.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

// A tag as the graph spells it: no slash at either end, and each `%` part of `%2F` or `%25`.
// It may come out empty, which no event may send.
std::string normalise_tag(std::string_view text);

// Whether one normalised tag equals the other or leads it, by whole segments.
bool tags_overlap(std::string_view a, std::string_view b);

// Appends a value with `/` and `%` escaped, so that it stays within one segment.
void append_escaped(std::string& out, std::string_view value);
std::string unescape_segment(std::string_view segment);

// Removes the first segment and its slash from `rest`, and returns the segment.
inline std::string_view take_segment(std::string_view& rest) {
  // Segments are too short to repay a call of memchr.
  const std::string_view segment(rest.begin(), std::find(rest.begin(), rest.end(), '/'));
  rest.remove_prefix(std::min(segment.size() + 1, rest.size()));
  return segment;
}

// The values of an entry's key columns, in the order of its view's key, escaped and joined like the
// segments of a tag: "123/4". With its view, this names the entry.
using Params = std::string;

template <typename Strings>
Params pack_params(const Strings& values) {
  Params params;
  bool first = true;
  for (const auto& value : values) {
    if (!first) params += '/';
    first = false;
    append_escaped(params, value);
  }
  return params;
}

std::vector<std::string> unpack_params(std::string_view params, std::size_t count);

}  // namespace stoker
