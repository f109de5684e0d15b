// A template compiled to a flat list of steps, with its names resolved to positions.
#pragma once

#include <array>

#include "worker/render/columns.hpp"

namespace stoker::render {

// Where a name's value comes from. A new name for the whole entry needs an Origin, a line in the compiler's
// find_in_entry() and a case in the template renderer's fetch().
enum class Origin : std::uint8_t { nothing, key, column, first, last, list, include, paging };

inline constexpr std::array<std::string_view, 4> paging_names{"page", "pages", "prev", "next"};

struct Name {
  Origin origin = Origin::nothing;
  // For `list` and `include`: which of the catalogue's. For `paging`: which of paging_names. Otherwise: which
  // cursor's row; cursor 0 stays on the first row.
  std::size_t index = 0;
  Column column;
  // JSON's members are known only when it is read. Inside sections over it, `head` is sought in those
  // sections, down to this one, before the origin is used.
  std::optional<std::size_t> outermost_data;
  std::string head;
  std::vector<std::string> members;  // What follows the first dot.

  [[nodiscard]] bool may_be_data() const { return outermost_data || column.filter == Filter::json; }
};

enum class Action : std::uint8_t {
  text,
  escaped,
  unescaped,
  when,       // Runs its body if the name is true.
  unless,     // ... if it is false.
  each_row,   // ... for each row of a list, under `cursor`.
  each_data,  // ... for JSON data, or each of its items.
  partial,    // ... once.
  recurse,    // Runs the body of the partial at `target`, which it is inside.
};

struct Step {
  Action action{};
  std::size_t end = 0;  // The next step after this one and its body.
  std::string text;
  Name name;
  std::size_t cursor = 0;
  std::size_t target = 0;
};

struct Program {
  std::vector<Step> steps;
  std::size_t cursors = 1;
};

// Throws ConfigError: "TEMPLATE:LINE: cause; fix".
Program compile(const Template& source, const Catalogue& catalogue);

}  // namespace stoker::render
