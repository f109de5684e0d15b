// What the fuzzers share. An input's first byte is a letter that picks the parser.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace stoker::fuzz {

using Check = void (*)(std::string_view text);

// Only the checks catch the errors that their parsers promise, so any other exception is a finding.
inline int run(const std::uint8_t* data, std::size_t size,
               std::initializer_list<std::pair<char, Check>> checks) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  for (const auto& [letter, check] : checks) {
    if (input.starts_with(letter)) check(input.substr(1));
  }
  return 0;
}

// Removes the first line and its end from `rest`, and returns the line.
inline std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(line.size() == rest.size() ? line.size() : line.size() + 1);
  return line;
}

}  // namespace stoker::fuzz
