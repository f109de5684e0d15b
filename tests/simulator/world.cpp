#include "tests/simulator/world.hpp"

namespace stoker::sim {
namespace {

constexpr std::size_t most_edits = 30;
// Past the longest back-off, and the slowest sweep of a store that seems too small.
constexpr Duration longest_recovery = 10min;

void run_until(World& world, const std::function<bool()>& done, const std::function<std::string()>& trouble) {
  const Instant give_up = world.time.now() + longest_recovery;
  while (!done()) {
    if (world.time.now() > give_up) throw Violation("the faults have healed, but " + trouble());
    for (const Instant until = world.time.now() + 500ms; world.time.now() < until;) {
      world.time.run_next();
      world.scheduler.check();
    }
  }
}

void disturb(World& world) {
  Timeline& time = world.time;
  const Faults& faults = world.faults;
  if (time.chance(faults.evict)) world.memcached.evict();
  if (time.chance(faults.wipe_store)) time.chance(500) ? world.memcached.flush() : world.memcached.restart();
  if (time.chance(faults.stop_scheduler)) world.scheduler.stop();
  if (time.chance(faults.rebuild)) world.app.rebuild();
  if (time.chance(faults.change_recipe)) {
    world.checker.recipe_changed(world.site.change_recipe());
    world.scheduler.reload();
  }
}

// In bursts, so that edits meet each other's builds, with gaps in which leases can run out.
Instant plan_edits(World& world) {
  Timeline& time = world.time;
  Instant when = time.now();
  for (std::size_t left = 1 + time.below(most_edits); left > 0; --left) {
    when += time.up_to(time.chance(600) ? 30ms : time.chance(600) ? 500ms : 6s);
    time.at(when, [&world] { world.app.edit(); });
    time.at(when + time.up_to(40ms), [&world] { disturb(world); });
    for (std::size_t wants = time.below(5); wants > 0; --wants)
      time.at(when - 20ms + time.up_to(60ms), [&world] { world.app.want(); });
  }
  return when;
}

}  // namespace

void World::carry(const Timeline::Step& arrive) {
  if (time.chance(faults.lose)) return;
  do {
    time.after(time.up_to(time.chance(faults.delay) ? 9s : 3ms), arrive);
  } while (time.chance(faults.repeat));
}

void World::start_worker() {
  const core::WorkerId name = fmt::format("worker {}", workers.size());
  workers.try_emplace(name, *this, name);
}

void simulate(std::uint64_t seed, bool tracing) {
  World world(seed, tracing);
  world.scheduler.start();
  for (std::size_t left = 1 + world.time.below(4); left > 0; --left) world.start_worker();
  bool healed = false;
  world.time.at(plan_edits(world) + 50ms + world.time.up_to(3s), [&] {
    world.time.trace("the faults heal");
    world.faults = {};
    healed = true;
  });

  // With no sweep to come, only a loss that nothing else could show may remain.
  const Loss excused = world.scheduler.sweeps() ? Loss::none : Loss::silent;
  const auto settled = [&] {
    if (!healed || !world.app.quiet() || !world.memcached.quiet() || !world.scheduler.up_to_date())
      return false;
    for (const auto& [name, worker] : world.workers) {
      if (worker.may_write()) return false;
    }
    return true;
  };
  run_until(
      world, [&] { return settled() && !world.checker.missing_key(excused); },
      [&] { return settled() ? *world.checker.missing_key(excused) + " stays missing" : "work remains"; });
  world.checker.stir();
  world.scheduler.check();
}

}  // namespace stoker::sim
