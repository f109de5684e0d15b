#include "worker/render/escape.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <string_view>

namespace stoker::render {
namespace {

constexpr std::string_view replacement = "\xEF\xBF\xBD";

std::string_view entity(char c) {
  switch (c) {
    case '&':
      return "&amp;";
    case '<':
      return "&lt;";
    case '>':
      return "&gt;";
    case '"':
      return "&quot;";
    case '\'':
      return "&#39;";
    case '{':
      return "&#123;";
    default:
      return replacement;  // For NUL, as a browser would show it.
  }
}

// Most of a page's bytes pass through here, and strcspn looks at 16 of them at a time.
void append_entities(std::string& out, const std::string& text, const char* special) {
  for (std::size_t at = 0;; ++at) {
    const std::size_t plain = std::strcspn(text.c_str() + at, special);
    out.append(text.data() + at, plain);
    at += plain;
    if (at == text.size()) return;
    out += entity(text[at]);
  }
}

// The length of the UTF-8 sequence that starts at a byte over 0x7F, or 0 if it is broken. The NUL that
// ends a std::string continues no sequence, so this never reads past it.
std::size_t sequence_length(const unsigned char* bytes) {
  const unsigned lead = bytes[0];
  const auto continues = [&](int i) { return (bytes[i] & 0xC0U) == 0x80; };
  if (lead < 0xC2 || lead > 0xF4 || !continues(1)) return 0;
  if (lead < 0xE0) return 2;
  const bool overlong = (lead == 0xE0 && bytes[1] < 0xA0) || (lead == 0xF0 && bytes[1] < 0x90);
  const bool no_character = (lead == 0xED && bytes[1] > 0x9F) || (lead == 0xF4 && bytes[1] > 0x8F);
  if (overlong || no_character || !continues(2)) return 0;
  if (lead < 0xF0) return 3;
  return continues(3) ? 4 : 0;
}

struct Rules {
  std::array<bool, 256> plain{};
  std::array<std::string, 128> spelling;  // Of the ASCII bytes that are not plain.
  bool drops_noncharacters = false;       // U+FFFE and U+FFFF

  // Control bytes start out dropped.
  Rules() { std::fill(plain.begin() + 0x20, plain.begin() + 0x80, true); }

  void spell(unsigned char byte, std::string_view text) {
    plain.at(byte) = false;
    spelling.at(byte) = text;
  }
};

Rules xml_rules(std::string_view escaped) {
  Rules rules;
  rules.drops_noncharacters = true;
  rules.plain['\t'] = rules.plain['\n'] = rules.plain['\r'] = true;
  for (const char c : escaped) rules.spell(c, entity(c));
  return rules;
}

Rules json_rules() {
  Rules rules;
  for (unsigned char byte = 0; byte < 0x20; ++byte) rules.spell(byte, fmt::format("\\u{:04x}", byte));
  rules.spell('"', "\\\"");
  rules.spell('\\', "\\\\");
  rules.spell('\n', "\\n");
  rules.spell('\r', "\\r");
  rules.spell('\t', "\\t");
  return rules;
}

void append_checked(std::string& out, const std::string& text, const Rules& rules) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.c_str());
  std::size_t copied = 0;
  for (std::size_t at = 0;;) {
    while (rules.plain[bytes[at]]) ++at;
    if (at == text.size()) break;
    std::size_t length = 1;
    std::string_view instead;
    if (bytes[at] < 0x80) {
      instead = rules.spelling[bytes[at]];
    } else if (const std::size_t whole = sequence_length(bytes + at); whole == 0) {
      instead = replacement;
    } else if (bytes[at] == 0xEF && bytes[at + 1] == 0xBF && bytes[at + 2] >= 0xBE &&
               rules.drops_noncharacters) {
      length = whole;
    } else {
      at += whole;
      continue;
    }
    out.append(text, copied, at - copied).append(instead);
    copied = at += length;
  }
  out.append(text, copied);
}

}  // namespace

void append_html(std::string& out, const std::string& text) { append_entities(out, text, "&<>\"'{"); }

void append_without_anchors(std::string& out, const std::string& markup) {
  append_entities(out, markup, "{");
}

void append_xml(std::string& out, const std::string& text) {
  static const Rules rules = xml_rules("&<>\"'");
  append_checked(out, text, rules);
}

void append_xml_markup(std::string& out, const std::string& markup) {
  static const Rules rules = xml_rules("");
  append_checked(out, markup, rules);
}

void append_json_text(std::string& out, const std::string& text) {
  static const Rules rules = json_rules();
  append_checked(out, text, rules);
}

}  // namespace stoker::render
