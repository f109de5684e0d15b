#include "scheduler/core/explain.hpp"

#include <algorithm>

#include "protocol/limits.hpp"
#include "scheduler/core/crawls.hpp"
#include "scheduler/core/fragments.hpp"
#include "scheduler/core/saving.hpp"
#include "scheduler/core/sweeps.hpp"

namespace stoker::core {
namespace {

constexpr std::size_t failures_shown = 20;
constexpr std::size_t workers_shown = 64;

bool is_fresh(const Model& model, const Entry& entry, const ViewState& view) {
  return !entry.stale && view.searches() == 0 && !has_stale_fragments(model, view);
}

const char* state_of(const Model& model, const Entry& entry, const ViewState& view) {
  if (entry.failing) return "failed";
  if (entry.leased) return "building";
  return is_fresh(model, entry, view) ? "fresh" : "stale";
}

Overview::Event event_overview(const Model& model, const RecentEvent& recent) {
  Overview::Event event{recent.summary};
  event.summary.touched = std::max(event.summary.touched, recent.used);
  for (const auto& [version, params] : recent.entries()) {
    const ViewState* view = model.find_view(version->recipe.view.name);
    const auto id = view != nullptr ? model.graph.find(view->id, params) : std::nullopt;
    event.entries.push_back(
        {version->recipe.view.key_of(params), id ? state_of(model, model.graph[*id], *view) : "gone"});
  }
  return event;
}

void add_workers(const Model& model, Overview& overview) {
  for (const auto& [id, worker] : model.workers) {
    const auto job = model.leases.find(worker.job);
    const bool busy = job != model.leases.end() && !job->second.reported;
    if (busy) ++overview.busy_workers;
    if (overview.workers.size() == workers_shown) continue;
    overview.workers.push_back({id});
    if (!busy) continue;
    const Lease& lease = job->second;
    overview.workers.back().task =
        Overview::Task{lease.kind, lease.version->recipe.view.name, lease.entries.size(), lease.granted_at};
  }
}

}  // namespace

Status status_of(const Model& model) {
  Status status{.clock = model.clock, .workers = model.workers.size()};
  if (!model.saving.error.empty()) status.failures.push_back({.error = cannot_save(model).message});
  for (const auto& view : model.views) {
    if (!view) continue;
    Counts counts = view->counts;
    counts.stale += view->searches() + (view->sweep.urgent && !view->retired ? 1 : 0);
    for (const Backoff* backoff : {&view->listing_backoff, &view->look_up_backoff, &view->sweep.backoff}) {
      if (!backoff->failing()) continue;
      ++counts.failed;
      status.failures.push_back({view->view().name, "", backoff->error});
    }
    if (!view->retired && store_is_too_small(*view)) status.warnings.push_back(too_small_warning(*view));
    if (!view->retired && view->crawl_is_full && !crawl_has_room(*view))
      status.warnings.push_back(crawl_limit_warning(*view));
    status.total.stale += counts.stale;
    status.total.failed += counts.failed;
    if (view->retired) continue;
    status.total.entries += counts.entries;
    status.views[view->view().name] = counts;
  }
  status.total.builds = model.builds;
  status.refills = model.refills;
  status.mismatches = model.mismatches;
  status.timed = model.timed_tags;
  for (const Candidate& candidate : model.proposal) {
    if (candidate.state != Candidate::passed && candidate.backoff.failing())
      status.warnings.push_back(candidate.backoff.error);
  }
  status.idle_tags = model.idle_tags;
  for (const auto& [store, watch] : model.watches) {
    if (watch.error.empty()) continue;
    ++status.total.failed;
    status.failures.push_back({.error = watch.error});
  }

  std::vector<EntryId> failing;
  for (auto each = model.failures.begin(); each != model.failures.end() && failing.size() < failures_shown;
       ++each)
    failing.push_back(each->first);
  std::sort(failing.begin(), failing.end());
  for (const EntryId id : failing)
    status.failures.push_back({model.view_of(id).view().name, model.key_of(id), model.failures.at(id).error});
  return status;
}

Overview overview_of(const Model& model) {
  const Measures& measures = model.measures;
  Overview overview{.now = model.now.instant,
                    .started_at = measures.started_at,
                    .status = status_of(model),
                    .saving = model.saving.error.empty(),
                    .events = measures.events,
                    .depths = measures.depths,
                    .lags = measures.lags,
                    .history = {measures.history.begin(), measures.history.end()}};
  for (const auto& view : model.views) {
    if (!view || view->retired) continue;
    const auto& ages = view->measures.stale_since;
    overview.views[view->view().name] = {overview.now - (ages.empty() ? overview.now : ages.begin()->first),
                                         view->measures.failures};
  }
  for (const RecentEvent& event : measures.recent) {
    if (event.summary.clock != Clock{}) overview.recent.push_back(event_overview(model, event));
  }
  std::sort(overview.recent.begin(), overview.recent.end(),
            [](const auto& a, const auto& b) { return a.summary.clock > b.summary.clock; });
  add_workers(model, overview);
  return overview;
}

Entries entries_of(const Model& model, const ViewState& view, std::size_t from) {
  Entries part;
  while (const auto id = model.graph.next(view.id, from)) {
    const Entry& entry = model.graph[*id];
    part.entries.push_back({Params(entry.params.view()), is_fresh(model, entry, view), entry.pages});
    if (part.entries.size() < limits::listed_entries) continue;
    part.next = from;
    break;
  }
  return part;
}

Why explain(const Model& model, EntryId id) {
  const Entry& entry = model.graph[id];
  const ViewState& view = model.view_of(id);
  Why why{view.view().name, state_of(model, entry, view), model.graph.tags.tags(entry.tags),
          entry.cause.text()};
  std::erase_if(why.tags, is_fragment_tag);
  if (entry.built) why.built_at = wall_time(model, entry.built_at);
  if (const auto unstored = model.unstored.find(id); unstored != model.unstored.end())
    why.error = unstored->second;
  if (entry.failing) why.error = model.failures.at(id).error;
  // The key is not in order while another entry wants it too.
  const auto rival = model.rivals.lower_bound({id, 0});
  if (!entry.failing && rival != model.rivals.end() && rival->first == id &&
      model.graph[rival->second].failing) {
    why.state = "failed";
    why.error = model.failures.at(rival->second).error;
  }
  return why;
}

}  // namespace stoker::core
