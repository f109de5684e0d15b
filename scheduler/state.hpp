// The scheduler's durable state: a log of blocks, in an SQLite file.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "scheduler/core/core.hpp"

namespace stoker {

class State {
 public:
  // Makes the directory if need be, and locks it. Throws Error if another scheduler has it.
  explicit State(const std::string& directory);
  ~State();
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // Gives each block that is still needed, in order. Call it once, before append(). Throws Error, and
  // changes nothing, if the state is damaged or from a newer release.
  void read(const std::function<void(const core::Block&)>& apply);
  // Returns once the block is on disk. After an Error, the same number may be tried again.
  void append(const core::Block& block);

 private:
  class File;
  std::unique_ptr<File> file_;
};

}  // namespace stoker
