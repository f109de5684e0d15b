#include "worker/render/serialise.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "worker/render/escape.hpp"

namespace stoker::render {
namespace {

// Numbers are read and written again, since SQL spells some as neither format may: 007, .5, Inf.
template <typename Number>
std::optional<Number> read_number(const std::string& text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

template <typename Number>
std::string& append_number(std::string& out, Number number) {
  std::array<char, 32> digits{};
  return out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
}

}  // namespace

void Serialiser::write(Field field) {
  switch (field.kind) {
    case Kind::null:
      out_ += php_ ? "N;" : "null";
      break;
    case Kind::boolean:
      if (php_) {
        out_ += *field.text == "true" ? "b:1;" : "b:0;";
      } else {
        out_ += *field.text;
      }
      break;
    case Kind::integer:
      write_integer(*field.text);
      break;
    case Kind::real:
      write_real(*field.text);
      break;
    case Kind::decimal:
    case Kind::text:
    case Kind::html:
    case Kind::fragment:
      write_text(*field.text);
      break;
    case Kind::list:
    case Kind::object:
      write_nested(field);
      break;
  }
}

void Serialiser::write_text(const std::string& text) {
  if (php_) {
    append_number(out_ += "s:", text.size()).append(":\"").append(text).append("\";");
  } else {
    append_json_text(out_ += '"', text);
    out_ += '"';
  }
}

void Serialiser::write_integer(const std::string& text) {
  if (const auto number = read_number<std::int64_t>(text)) {
    append_number(php_ ? out_ += "i:" : out_, *number).append(php_ ? ";" : "");
  } else if (const auto large = read_number<std::uint64_t>(text); large && !php_) {
    append_number(out_, *large);
  } else {
    write_text(text);  // As PHP's own database drivers give a number that its integers cannot hold.
  }
}

void Serialiser::write_real(const std::string& text) {
  const std::optional<double> number = read_number<double>(text);
  if (!number) {
    write_text(text);
  } else if (php_ && std::isfinite(*number)) {
    append_number(out_ += "d:", *number) += ';';
  } else if (php_) {
    out_ += std::isnan(*number) ? "d:NAN;" : (*number < 0 ? "d:-INF;" : "d:INF;");
  } else if (std::isfinite(*number)) {
    const std::size_t start = out_.size();
    if (append_number(out_, *number).find_first_of(".e", start) == std::string::npos) out_ += ".0";
  } else {
    write({});
  }
}

void Serialiser::write_nested(Field field) {
  open(field.kind, field.items->size());
  std::size_t index = 0;
  for (const Value& value : *field.items) {
    if (field.kind == Kind::list) {
      item(index++);
    } else {
      member(index++, value.name);
    }
    write(Field::of(value));
  }
  close(field.kind);
}

void Serialiser::open(Kind kind, std::size_t size) {
  if (php_) {
    append_number(out_ += "a:", size) += ":{";
  } else {
    out_ += kind == Kind::list ? '[' : '{';
  }
}

void Serialiser::item(std::size_t index) {
  if (php_) {
    append_number(out_ += "i:", index) += ';';
  } else if (index > 0) {
    out_ += ',';
  }
}

void Serialiser::member(std::size_t index, const std::string& name) {
  if (!php_ && index > 0) out_ += ',';
  write_text(name);
  if (!php_) out_ += ':';
}

void Serialiser::close(Kind kind) { out_ += !php_ && kind == Kind::list ? ']' : '}'; }

const std::string& text_of(Field field, std::string& scratch) {
  if (!field.is_nested()) return *field.text;
  scratch.clear();
  Serialiser(Format::json, scratch).write(field);
  return scratch;
}

}  // namespace stoker::render
