#include "protocol/tag.hpp"

#include <algorithm>

namespace stoker {

std::string normalise_tag(std::string_view text) {
  while (text.starts_with('/')) text.remove_prefix(1);
  while (text.ends_with('/')) text.remove_suffix(1);
  if (text.find('%') == std::string_view::npos) return std::string(text);
  std::string tag;
  while (!text.empty()) {
    append_escaped(tag, unescape_segment(take_segment(text)));
    if (!text.empty()) tag += '/';
  }
  return tag;
}

bool tags_overlap(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return b.starts_with(a) && (a.size() == b.size() || b[a.size()] == '/');
}

void append_escaped(std::string& out, std::string_view value) {
  while (true) {
    const auto* special =
        std::find_if(value.begin(), value.end(), [](char c) { return c == '/' || c == '%'; });
    out.append(value.data(), static_cast<std::size_t>(special - value.begin()));
    if (special == value.end()) return;
    out += *special == '/' ? "%2F" : "%25";
    value = {special + 1, value.end()};
  }
}

std::string unescape_segment(std::string_view segment) {
  if (segment.find('%') == std::string_view::npos) return std::string(segment);
  std::string value;
  for (std::size_t i = 0; i < segment.size(); ++i) {
    const std::string_view code = segment[i] == '%' ? segment.substr(i + 1, 2) : std::string_view{};
    if (code == "2F" || code == "2f" || code == "25") {
      value += code == "25" ? '%' : '/';
      i += 2;
    } else {
      value += segment[i];
    }
  }
  return value;
}

std::vector<std::string> unpack_params(std::string_view params, std::size_t count) {
  std::vector<std::string> values(count);
  for (std::string& value : values) value = unescape_segment(take_segment(params));
  return values;
}

}  // namespace stoker
