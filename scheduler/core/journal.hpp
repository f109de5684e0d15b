// The records that are not on disk yet.
#pragma once

#include <optional>
#include <string>

#include "scheduler/core/records.hpp"

namespace stoker::core {

class Journal {
 public:
  void append(const Record& record);
  // Sets the cause of the records that follow.
  void because(const Cause& cause);
  // No job may be sent until what has been appended is on disk.
  void make_urgent() { urgent_ = true; }

  [[nodiscard]] bool urgent() const { return urgent_; }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  void clear();

 private:
  std::string bytes_;
  std::optional<std::string> cause_;
  bool urgent_ = false;
};

}  // namespace stoker::core
