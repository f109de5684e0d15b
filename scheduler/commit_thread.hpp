// Appends blocks to the state on a lasting thread, since a new one would wait its turn for a core.
#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "scheduler/state.hpp"

namespace stoker {

class CommitThread {
 public:
  explicit CommitThread(State& state);

  // Until the future is ready, the block must stay as it is, and nothing else may use the state.
  std::future<void> append(const core::Block& block);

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
