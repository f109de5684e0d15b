// Everything in one run, and the network between its parts.
#pragma once

#include "tests/simulator/app.hpp"
#include "tests/simulator/checker.hpp"
#include "tests/simulator/memcached.hpp"
#include "tests/simulator/scheduler.hpp"
#include "tests/simulator/worker.hpp"

namespace stoker::sim {

struct World {
  World(std::uint64_t seed, bool tracing) : time(seed, tracing) {}

  // Carries one message: late, twice or never.
  void carry(const Timeline::Step& arrive);
  void start_worker();

  Timeline time;
  Faults faults = Faults::pick(time);
  Site site{time};
  Memcached memcached{time, faults, [this] { checker.stir(); }};
  Checker checker{time, site, memcached};
  Scheduler scheduler{*this};
  App app{*this};
  std::map<core::WorkerId, Worker> workers;  // The dead ones too.
};

// Edits under faults, and then expects a healthy world to converge. Throws Violation.
void simulate(std::uint64_t seed, bool tracing);

}  // namespace stoker::sim
