// Text with {variables} in it, such as a view's `key`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

class KeyPattern {
 public:
  KeyPattern() = default;
  // Throws ConfigError for a stray brace or a variable that is not a name.
  explicit KeyPattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  // Each once, in order of first appearance.
  [[nodiscard]] const std::vector<std::string>& variables() const { return variables_; }
  // The text around the variables: one more piece than there are places.
  [[nodiscard]] const std::vector<std::string>& literals() const { return literals_; }

  // `values` are in the order of variables().
  [[nodiscard]] std::string fill(std::span<const std::string> values) const;
  // The same, where the values are the segments of `joined`, taken as they are.
  [[nodiscard]] std::string fill_segments(std::string_view joined) const;
  // The lists of values that fill() turns into `key`. "{a}{b}" has many, so the search is bounded.
  [[nodiscard]] std::vector<std::vector<std::string>> match(std::string_view key) const;

  bool operator==(const KeyPattern& other) const { return text_ == other.text_; }

 private:
  struct Search;

  std::string text_;
  std::vector<std::string> variables_;
  std::vector<std::string> literals_{""};
  std::vector<std::size_t> places_;  // The variable that follows each literal but the last.
};

}  // namespace stoker
