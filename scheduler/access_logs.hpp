// Follows the views' access logs, and tells the core which pages are visited.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "scheduler/core/core.hpp"

namespace stoker {

class AccessLogs {
 public:
  explicit AccessLogs(const std::vector<Recipe>& recipes);
  ~AccessLogs();
  AccessLogs(const AccessLogs&) = delete;
  AccessLogs& operator=(const AccessLogs&) = delete;

  void follow(const std::vector<Recipe>& recipes);
  // Reads what has been added, a few times a second. Of a log that grows faster it reads a sample.
  void poll(core::Core& core, core::Now now);
  // Adds one for each log that cannot be read.
  void add_warnings(std::vector<std::string>& warnings) const;

 private:
  class Tail;

  std::map<std::string, std::unique_ptr<Tail>> tails_;  // By path.
  Instant due_;
};

}  // namespace stoker
