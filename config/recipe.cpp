#include "config/recipe.hpp"

#include <charconv>

namespace stoker {

std::string View::key_of(std::string_view params) const {
  std::vector<std::string> values = unpack_params(params, key_columns.size());
  for (const auto& [column, filter] : filters) {
    if (filter != Filter::urldecode) continue;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (key_columns[i] == column) values[i] = url_decode(values[i]);
    }
  }
  return key.fill(values);
}

std::string url_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += text[i];
    }
  }
  return decoded;
}

}  // namespace stoker
