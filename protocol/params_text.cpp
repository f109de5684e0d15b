// Spells an entry's params for JSON, and reads them back.
#include <fmt/core.h>

#include <charconv>

#include "protocol/wire.hpp"

namespace stoker {
namespace {

constexpr unsigned char last_plain = 0x7E;

}  // namespace

std::string params_to_text(std::string_view params) {
  std::string text;
  for (const char each : params) {
    const auto byte = static_cast<unsigned char>(each);
    byte > last_plain ? text += fmt::format("%{:02X}", byte) : text += each;
  }
  return text;
}

Params params_from_text(std::string_view text) {
  Params params;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    const bool escaped = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2 && byte > last_plain;
    params += escaped ? static_cast<char>(byte) : text[i];
    if (escaped) i += 2;
  }
  return params;
}

}  // namespace stoker
