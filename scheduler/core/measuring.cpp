#include "scheduler/core/measuring.hpp"

namespace stoker::core {
namespace {

constexpr std::size_t names_kept = 4;

Lane lane_of(const Entry& entry) { return entry.edit ? Lane::edit : Lane::bulk; }

RecentEvent& ring_place(Model& model, Clock clock) {
  return model.measures.recent[number(clock) % model.measures.recent.size()];
}

RecentEvent* recent_event(Model& model, const Cause& cause) {
  RecentEvent& event = ring_place(model, cause.event());
  return cause.event() != Clock{} && event.summary.clock == cause.event() ? &event : nullptr;
}

void remember_event(Model& model, std::span<const std::string> names, bool rebuild) {
  RecentEvent& event = ring_place(model, model.clock);
  // The lists keep their memory, so a flood of events allocates next to nothing.
  event.used = 0;
  event.summary = {model.clock, model.now.instant, rebuild, std::move(event.summary.names), names.size()};
  names = names.first(std::min(names.size(), names_kept));
  event.summary.names.assign(names.begin(), names.end());
}

void begin_wait(Model& model, EntryId id, const Cause& cause) {
  auto& ages = model.view_of(id).measures.stale_since;
  ++ages.try_emplace(ages.end(), cause.since())->second;
  if (RecentEvent* event = recent_event(model, cause)) {
    ++event->summary.touched;
    ++event->summary.pending;
  }
}

void end_wait(Model& model, EntryId id, const Cause& cause) {
  auto& ages = model.view_of(id).measures.stale_since;
  if (const auto age = ages.find(cause.since()); age != ages.end() && --age->second == 0) ages.erase(age);
  if (RecentEvent* event = recent_event(model, cause)) --event->summary.pending;
}

void answer_wait(Model& model, EntryId id, const Cause& cause, Lane lane) {
  end_wait(model, id, cause);
  const Seconds lag = model.now.instant - cause.since();
  if (RecentEvent* event = recent_event(model, cause)) event->summary.lag = lag;
  if (!cause.is_tag()) return;
  model.measures.lags[static_cast<std::size_t>(lane)].add(lag);
  auto& worst = current_period(model).worst_lag[static_cast<std::size_t>(lane)];
  worst = std::max(worst.value_or(lag), lag);
}

}  // namespace

void note_event(Model& model, std::span<const std::string> tags) {
  ++model.measures.events;
  ++current_period(model).events;
  remember_event(model, tags, false);
}

void note_rebuild(Model& model, const Rebuild& rebuild) {
  std::vector<std::string> names = rebuild.views;
  names.insert(names.end(), rebuild.keys.begin(), rebuild.keys.end());
  remember_event(model, names, true);
}

void note_touch(Model& model, EntryId id, const Cause& cause) {
  RecentEvent* event = recent_event(model, cause);
  if (event == nullptr || event->used == event->places.size()) return;
  const auto& version = model.view_of(id).version;
  const std::string_view params = model.graph[id].params.view();
  if (std::ranges::none_of(event->entries(), [&](const auto& each) {
        return each.first == version && each.second == params;
      })) {
    auto& place = event->places[event->used++];
    place.first = version;
    place.second = params;
  }
}

void note_touches(Model& model, const Cause& cause, std::size_t entries) {
  if (RecentEvent* event = recent_event(model, cause)) event->summary.touched += entries;
}

void note_stale(Model& model, EntryId id) { begin_wait(model, id, model.graph[id].cause); }

void replace_cause(Model& model, EntryId id, const Cause& cause) {
  Entry& entry = model.graph[id];
  if (!model.measures.first_causes.try_emplace(id, entry.cause, lane_of(entry)).second)
    end_wait(model, id, entry.cause);
  entry.cause = cause;
  begin_wait(model, id, cause);
}

void note_answered(Model& model, EntryId id, bool fresh) {
  if (const auto first = model.measures.first_causes.extract(id))
    answer_wait(model, id, first.mapped().first, first.mapped().second);
  if (fresh) answer_wait(model, id, model.graph[id].cause, lane_of(model.graph[id]));
}

void set_queued(Model& model, Entry& entry, bool queued) {
  if (entry.queued == queued) return;
  entry.queued = queued;
  std::size_t& depth = model.measures.depths[static_cast<std::size_t>(lane_of(entry))];
  depth = queued ? depth + 1 : depth - 1;
}

Period& current_period(Model& model) {
  auto& history = model.measures.history;
  const Instant now = model.now.instant;
  if (history.empty() || now >= history.back().start + Period::length) {
    history.push_back({now - (now - model.measures.started_at) % Period::length});
    while (now - history.front().start > Period::kept * Period::length) history.pop_front();
  }
  return history.back();
}

}  // namespace stoker::core
