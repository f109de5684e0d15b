#include "scheduler/commit_thread.hpp"

#include <utility>

namespace stoker {

CommitThread::CommitThread(State& state)
    : state_(state), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

std::future<void> CommitThread::append(const core::Block& block) {
  std::unique_lock lock(mutex_);
  task_ = Task([this, block] { state_.append(block); });
  std::future<void> appended = task_.get_future();
  lock.unlock();
  given_.notify_one();
  return appended;
}

void CommitThread::serve(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!given_.wait(lock, stop, [&] { return task_.valid(); })) return;
    Task task = std::exchange(task_, {});
    lock.unlock();
    task();
  }
}

}  // namespace stoker
