#include "scheduler/core/sweeps.hpp"

#include "protocol/log.hpp"
#include "protocol/text.hpp"
#include "scheduler/core/entries.hpp"

namespace stoker::core {
namespace {

constexpr std::size_t keys_per_job = 2000;

}  // namespace

void sweep_now(Model& model, ViewState& view) {
  view.sweep = {.due = model.now.instant, .running = view.sweep.running, .urgent = true};
}

Instant sweep_due(const ViewState& view) {
  if (view.retired || view.sweep.running) return Instant::max();
  return std::max(view.sweep.due, view.sweep.backoff.retry_at);
}

bool start_sweep(Model& model, ViewState& view, Lease& lease, Job& job) {
  lease.sweep_from = view.sweep.position;
  while (job.items.size() < keys_per_job) {
    const auto id = model.graph.next(view.id, view.sweep.position);
    if (!id) break;
    const Entry& entry = model.graph[*id];
    if (entry.stale) continue;
    lease.entries.push_back(*id);
    job.items.push_back({Params(entry.params.view())});
  }
  view.sweep.running = !job.items.empty();
  if (!view.sweep.running)
    view.sweep = {.due = model.settings.once ? Instant::max() : model.now.instant + model.settings.sweep};
  return view.sweep.running;
}

void sweep_reported(Model& model, const Lease& lease, const Report& report) {
  ViewState& view = *model.views[lease.view];
  view.sweep.running = false;
  view.sweep.backoff = {};
  if (report.missing.empty()) return;
  const Touch touch{Cause("missing from the store", model.now.instant), Lane::bulk, lease.id};
  for (const std::uint32_t position : report.missing) {
    // If the id has passed to another entry since, that one is stale or was built after this lease.
    const EntryId id = lease.entries[position];
    if (model.graph.holds(id) && !model.graph[id].stale) mark_stale(model, id, touch);
  }
}

void sweep_failed(Model& model, const Lease& lease, const std::string& error) {
  ViewState& view = *model.views[lease.view];
  Sweep& sweep = view.sweep;
  sweep.running = false;
  sweep.position = std::min(sweep.position, lease.sweep_from);
  if (error.empty() || view.retired) return;
  const std::string message = fmt::format("cannot sweep view {}: {}", quote(view.view().name), error);
  if (sweep.backoff.error != message) log::error("{}", message);
  sweep.backoff.fail(message, model.now.instant, Backoff::outage_cap);
  if (model.settings.once) sweep.backoff.retry_at = Instant::max();
}

}  // namespace stoker::core
