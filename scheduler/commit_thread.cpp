#include "scheduler/commit_thread.hpp"

#include <utility>

namespace stoker {

CommitThread::CommitThread(State& state)
    : state_(state), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void CommitThread::append(const core::Block& block, const std::function<bool()>& meanwhile) {
  std::unique_lock lock(mutex_);
  task_ = Task([this, block] { state_.append(block); });
  std::future<void> appended = task_.get_future();
  lock.unlock();
  given_.notify_one();
  try {
    while (appended.wait_for(std::chrono::seconds{}) != std::future_status::ready && meanwhile()) {
    }
  } catch (...) {
    appended.wait();
    throw;
  }
  appended.get();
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
