// The app: it edits the site, and sends each event until it is acknowledged.
#pragma once

#include "tests/simulator/checker.hpp"

namespace stoker::sim {

struct World;

class App {
 public:
  explicit App(World& world) : world_(world) {}

  void edit();
  void rebuild();
  // A reader's miss.
  void want();
  void hear(core::RequestId id, const Reply& reply);
  // The scheduler has gone, so no reply will come.
  void hang_up();
  [[nodiscard]] bool quiet() const { return unacknowledged_ == 0; }

 private:
  struct Event {
    Notify notify;
    Checker::Edit edit;
  };

  void send(const Event& event, Duration delay);

  World& world_;
  std::map<core::RequestId, Event> sent_;
  core::RequestId last_request_ = 0;
  std::size_t unacknowledged_ = 0;
};

}  // namespace stoker::sim
