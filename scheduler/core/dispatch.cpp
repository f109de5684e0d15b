#include "scheduler/core/dispatch.hpp"

#include <algorithm>
#include <limits>

#include "scheduler/core/audits.hpp"
#include "scheduler/core/builds.hpp"
#include "scheduler/core/fragments.hpp"
#include "scheduler/core/ranks.hpp"
#include "scheduler/core/saving.hpp"
#include "scheduler/core/searches.hpp"
#include "scheduler/core/sweeps.hpp"
#include "scheduler/core/trials.hpp"
#include "scheduler/core/watches.hpp"

namespace stoker::core {
namespace {

// `bulk` gets one grant in this many while `edit` has work too.
constexpr unsigned bulk_share = 5;
// A job sent to a worker that has died is lost until its lease ends, so only those just heard from get one.
constexpr Duration ready_for = 3 * heartbeat;
// A search goes before the builds of its lane, since it may find more urgent ones.
constexpr Rank search_rank = std::numeric_limits<Rank>::max();
constexpr Rank audit_rank = std::numeric_limits<Rank>::min();

struct Choice {
  ViewState* view = nullptr;
  JobKind kind{};
  Lane lane{};
  Rank rank = 0;
  Instant since;
};

void consider(Choice& best, const Choice& choice) {
  if (best.view == nullptr || choice.rank > best.rank ||
      (choice.rank == best.rank && choice.since < best.since))
    best = choice;
}

// A retired view's key may be about to pass to a configured view, which should overwrite it with no gap.
bool may_remove(const Model& model, const ViewState& retired) {
  return std::none_of(model.views.begin(), model.views.end(), [&](const auto& view) {
    return view && !view->retired && !view->listed && share_keys(view->recipe(), retired.recipe());
  });
}

// An app's `concurrency` holds across all workers, so that stoker never becomes the stampede.
bool origin_is_busy(const Model& model, const SourceConfig& source) {
  if (source.type != SourceType::http) return false;
  const auto running = std::count_if(model.leases.begin(), model.leases.end(), [&](const auto& each) {
    const Lease& lease = each.second;
    const bool fetches = lease.kind == JobKind::build || lease.kind == JobKind::probe ||
                         lease.kind == JobKind::audit || lease.kind == JobKind::check;
    return fetches && !lease.reported && lease.version->recipe.source.url == source.url;
  });
  return running >= source.concurrency;
}

void consider_entries(Model& model, ViewState& view, Lane lane, Choice& best) {
  const auto front = next_queued(model, view, lane);
  if (!front || (view.retired && !may_remove(model, view)) || waits_for_fragment_list(model, view)) return;
  if (!view.retired && origin_is_busy(model, view.recipe().source)) return;
  if (lane == Lane::bulk && view.outage.failing() && !model.settings.once &&
      (view.jobs > 0 || view.outage.retry_at > model.now.instant))
    return;
  const Entry& entry = model.graph[front->entry];
  consider(best, {&view, job_for(view, entry), lane, front->rank, entry.cause.since()});
}

void consider_chores(const Model& model, ViewState& view, Choice& best) {
  const auto when_due = [&](Instant due, JobKind kind, Rank rank) {
    if (due <= model.now.instant) consider(best, {&view, kind, Lane::bulk, rank, due});
  };
  when_due(watch_due(model, view), JobKind::watch, search_rank);
  when_due(sweep_due(view), JobKind::sweep, rank_of(view));
  if (!origin_is_busy(model, view.recipe().source))
    when_due(audit_due(model, view), JobKind::audit, audit_rank);
}

Choice best_in(Model& model, Lane lane, bool may_write) {
  const Instant now = model.now.instant;
  Choice best;
  for (const auto& each : model.views) {
    if (!each) continue;
    ViewState& view = *each;
    if (view.listing && view.listing->lane == lane && !view.listing_runs &&
        view.listing_backoff.retry_at <= now)
      consider(best, {&view, JobKind::list, lane, search_rank, view.listing->cause.since()});
    if (const LookUp* look_up = next_look_up(view, lane);
        look_up != nullptr && view.look_up_backoff.retry_at <= now)
      consider(best, {&view, JobKind::look_up, lane, search_rank, look_up->touch.cause.since()});
    if (may_write) consider_entries(model, view, lane, best);
    if (lane == Lane::bulk) consider_chores(model, view, best);
  }
  return best;
}

// With three workers or more, one is kept from `bulk`, so that an edit starts at once.
bool bulk_is_full(const Model& model) {
  const auto running = std::count_if(model.leases.begin(), model.leases.end(), [&](const auto& each) {
    const Lease& lease = each.second;
    return lease.lane == Lane::bulk && !lease.reported && model.workers.contains(lease.worker);
  });
  return model.workers.size() >= 3 && static_cast<std::size_t>(running) + 1 >= model.workers.size();
}

// What may take even the worker that is kept from `bulk`: a watch is brief, and an app has its `concurrency`.
Choice best_beyond_reserve(Model& model, bool may_write) {
  Choice best;
  for (const auto& view : model.views) {
    if (!view) continue;
    if (may_write && view->fetches()) consider_entries(model, *view, Lane::bulk, best);
    if (const Instant due = watch_due(model, *view);
        due <= model.now.instant && view->recipe().store.type == StoreType::memcached)
      consider(best, {view.get(), JobKind::watch, Lane::bulk, search_rank, due});
  }
  return best;
}

Choice choose(Model& model) {
  const bool may_write = model.now.instant >= model.writes_from;
  const Choice edit = best_in(model, Lane::edit, may_write);
  const Choice bulk =
      bulk_is_full(model) ? best_beyond_reserve(model, may_write) : best_in(model, Lane::bulk, may_write);
  if (edit.view == nullptr) return bulk;
  if (bulk.view == nullptr) return edit;
  return ++model.contests % bulk_share == 0 ? bulk : edit;
}

// The one that worked last has its connections open and its memory warm.
std::pair<const WorkerId, Worker>* idle_worker(Model& model) {
  std::pair<const WorkerId, Worker>* best = nullptr;
  for (auto& each : model.workers) {
    const Worker& worker = each.second;
    if (!worker.ready || model.now.instant - worker.ready_at > ready_for) continue;
    if (best == nullptr || worker.job > best->second.job) best = &each;
  }
  return best;
}

// Returns false if the choice came to no job after all.
bool fill(Model& model, ViewState& view, Lease& lease, Job& job) {
  if (lease.kind == JobKind::sweep) return start_sweep(model, view, lease, job);
  if (lease.kind == JobKind::audit) return start_audit(model, view, lease, job);
  if (lease.kind == JobKind::watch) {
    start_watch(model, view, lease, job);
  } else if (lease.kind == JobKind::list) {
    start_listing(view, lease);
  } else if (lease.kind == JobKind::look_up) {
    start_look_ups(view, lease, job);
  } else {
    return start_batch(model, view, lease, job);
  }
  return true;
}

// `prepare` completes the lease and its job, and returns false if they come to nothing.
template <typename Prepare>
void grant(Model& model, const WorkerId& name, Worker& worker, Lease lease, Prepare prepare) {
  const Instant now = model.now.instant;
  lease.id = model.next_lease;
  lease.worker = name;
  lease.built_from = model.clock;
  lease.granted_at = now;
  lease.deadline = now + model.settings.lease;
  // Counted from the worker's own stamp, so a slow message shortens the lease and never lengthens it.
  Job job{lease.id, lease.kind, lease.version->hash, model.clock,
          later(worker.stamp, (now - worker.ready_at) + model.settings.lease)};
  if (!prepare(lease, job)) return;

  if (lease.kind != JobKind::check) ++model.views[lease.view]->jobs;
  worker.ready = false;
  worker.job = lease.id;
  model.output.messages.emplace_back(name, std::move(job));
  model.leases.emplace(model.next_lease, std::move(lease));
  model.next_lease = after(model.next_lease);
  reserve_lease_ids(model);
}

Candidate* next_trial(Model& model) {
  const auto due = std::find_if(model.proposal.begin(), model.proposal.end(), [&](const Candidate& each) {
    return trial_due(each) <= model.now.instant && !origin_is_busy(model, each.version->recipe.source);
  });
  return due == model.proposal.end() ? nullptr : &*due;
}

}  // namespace

void dispatch_jobs(Model& model) {
  // A job's entries must be on disk as stale before it is sent, with every earlier event.
  while (!model.stopping && !model.journal.urgent()) {
    auto* worker = idle_worker(model);
    if (worker == nullptr) return;
    if (Candidate* candidate = next_trial(model)) {
      candidate->running = true;
      grant(model, worker->first, worker->second, {.kind = JobKind::check, .version = candidate->version},
            [](Lease& /*lease*/, Job& /*job*/) { return true; });
      continue;
    }
    const Choice choice = choose(model);
    if (choice.view == nullptr) return;
    grant(
        model, worker->first, worker->second,
        {.kind = choice.kind, .lane = choice.lane, .view = choice.view->id, .version = choice.view->version},
        [&](Lease& lease, Job& job) { return fill(model, *choice.view, lease, job); });
  }
}

bool has_jobs(Model& model) {
  return best_in(model, Lane::edit, true).view != nullptr || best_in(model, Lane::bulk, true).view != nullptr;
}

}  // namespace stoker::core
