// The scheduler's process: the real core, in the loop of scheduler/server.cpp, over a simulated disk.
#pragma once

#include "scheduler/core/core.hpp"
#include "tests/simulator/timeline.hpp"

namespace stoker::sim {

struct World;

class Scheduler {
 public:
  explicit Scheduler(World& world);

  void start();
  // As SIGTERM does. It is started again soon, as after a crash.
  void stop();
  void reload();
  void request(core::RequestId id, const Request& request);
  void receive(const core::WorkerId& worker, const ToScheduler& message);
  // Shows the core to the checker.
  void check();

  [[nodiscard]] bool up() const { return core_ != nullptr; }
  [[nodiscard]] bool up_to_date() const { return up() && !stopping_ && core_->status().total.stale == 0; }
  // Whether the periodic sweep comes round within a run.
  [[nodiscard]] bool sweeps() const { return settings_.sweep < 1h; }

 private:
  struct Saved {
    std::uint64_t base = 0;
    std::string bytes;
  };

  [[nodiscard]] core::Now now() const;
  void wake_by(Instant time);
  void work();
  void commit();
  void collect();
  void deliver();
  void may_crash();
  void exit();

  World& world_;
  core::Settings settings_;
  std::unique_ptr<core::Core> core_;
  core::Output unsent_;
  std::map<std::uint64_t, Saved> disk_;
  Instant disk_fails_until_;
  Instant wake_ = Instant::max();
  Duration wall_offset_{};
  bool stopping_ = false;
};

}  // namespace stoker::sim
