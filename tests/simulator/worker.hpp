// A worker process that follows docs/worker-protocol.md, and can be paused or killed between any two steps.
#pragma once

#include "tests/simulator/memcached_writer.hpp"

namespace stoker::sim {

struct World;

class Worker {
 public:
  Worker(World& world, std::string name);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void receive(const ToWorker& message);
  // Takes a step after `delay`: later if the process is paused, and never if it is killed.
  void then(Duration delay, Timeline::Step step);

  [[nodiscard]] const Job& job() const { return *job_; }
  [[nodiscard]] Instant true_time(Stamp stamp) const { return stamp - skew_; }
  [[nodiscard]] bool dead() const { return dead_; }
  [[nodiscard]] bool may_write() const {
    return !dead_ && (arrived_ || (job_ && (job_->kind == JobKind::build || job_->kind == JobKind::remove)));
  }

 private:
  void when_running(Timeline::Step step);
  void beat();
  void heartbeat_now();
  void send(ToScheduler message);
  void take_job();
  void run();
  void build(const FakeView& view);
  Result build_item(const FakeView& view, const Item& item, const Built* found, std::vector<Write>& writes);
  [[nodiscard]] std::vector<Value> values_of(const FakeView& view, const Item& item,
                                             const Built* found) const;
  [[nodiscard]] bool differs(const FakeView& view, const Item& item, const Built* found) const;
  void list(std::vector<Params> rest);
  void inspect_store(const FakeView& view);
  void finish();
  Duration query_time();

  World& world_;
  std::string name_;
  Duration skew_;  // Of its monotonic clock.
  MemcachedWriter writer_;
  bool dead_ = false;
  Instant paused_until_;
  LeaseId last_{};
  std::optional<Job> arrived_;
  std::optional<Job> job_;
  Report report_;
};

}  // namespace stoker::sim
