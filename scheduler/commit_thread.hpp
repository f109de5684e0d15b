// Appends blocks to the state on a lasting thread, since a new one would wait its turn for a core.
#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "scheduler/state.hpp"

namespace stoker {

class CommitThread {
 public:
  explicit CommitThread(State& state);

  // As State::append(), but calls `meanwhile` until that has ended or `meanwhile` returns false. Whichever of
  // them throws, the thread has finished with the block by then.
  void append(const core::Block& block, const std::function<bool()>& meanwhile);

 private:
  using Task = std::packaged_task<void()>;

  void serve(const std::stop_token& stop);

  State& state_;
  std::mutex mutex_;
  std::condition_variable_any given_;
  Task task_;
  std::jthread thread_;
};

}  // namespace stoker
