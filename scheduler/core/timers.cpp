#include "scheduler/core/timers.hpp"

#include <algorithm>

#include "scheduler/core/events.hpp"

namespace stoker::core {

void keep_timed(Model& model, const record::Timed& event) {
  for (const std::string_view tag : event.tags) {
    if (model.timed[event.at].emplace(tag).second) ++model.timed_tags;
  }
}

void forget_timed(Model& model, WallTime at) {
  if (const auto event = model.timed.extract(at)) model.timed_tags -= event.mapped().size();
}

void save_timed(Model& model) {
  for (const auto& [at, tags] : model.timed)
    model.journal.append(record::Timed{at, {tags.begin(), tags.end()}});
}

void fire_timed(Model& model) {
  while (!model.timed.empty() && model.timed.begin()->first <= model.now.wall) {
    const WallTime at = model.timed.begin()->first;
    const std::set<std::string>& tags = model.timed.begin()->second;
    model.clock = after(model.clock);
    apply_event(model, std::vector(tags.begin(), tags.end()), {});
    model.journal.append(record::Fired{at});
    model.journal.make_urgent();
    forget_timed(model, at);
  }
}

// The wall clock may be stepped meanwhile, so it is read again each second.
Instant timed_due(const Model& model) {
  if (model.timed.empty()) return Instant::max();
  const WallTime wall = model.now.wall;
  return model.now.instant + (std::clamp(model.timed.begin()->first, wall, wall + Duration{1000}) - wall);
}

}  // namespace stoker::core
