#include "scheduler/core/entries.hpp"

#include "scheduler/core/audits.hpp"
#include "scheduler/core/brakes.hpp"
#include "scheduler/core/fragments.hpp"
#include "scheduler/core/keys.hpp"
#include "scheduler/core/measuring.hpp"
#include "scheduler/core/ranks.hpp"
#include "scheduler/core/saving.hpp"
#include "scheduler/core/wants.hpp"

namespace stoker::core {
namespace {

bool cancel_delay(Model& model, EntryId id) {
  const auto found = model.delayed_until.find(id);
  if (found == model.delayed_until.end()) return false;
  model.delays.erase({found->second, id});
  model.delayed_until.erase(found);
  return true;
}

void unblock_followers(Model& model, EntryId id) {
  auto pair = model.blocked.lower_bound({id, 0});
  while (pair != model.blocked.end() && pair->first == id) {
    model.graph[pair->second].blocked = false;
    enqueue(model, pair->second);
    pair = model.blocked.erase(pair);
  }
}

}  // namespace

void mark_stale(Model& model, EntryId id, const Touch& touch) {
  Entry& entry = model.graph[id];
  note_touch(model, id, touch.cause);
  const bool answered = entry.lease >= touch.from;
  if (answered && !entry.stale) return;
  if (entry.evicted && !model.view_of(id).view().lazy) reprieve(entry);
  model.waiters.await(id, touch.waiters, touch.from);
  const bool edit = touch.lane == Lane::edit;

  if (!entry.stale) {
    entry.stale = true;
    entry.edit = edit;
    entry.cause = touch.cause;
    ++model.view_of(id).counts.stale;
    note_stale(model, id);
    // On disk before its lease: after a crash, nothing else would say that it may have been written.
    model.journal.because(touch.cause);
    model.journal.append(record::Stale{id});
    model.journal.make_urgent();
    enqueue(model, id);
    return;
  }
  if (entry.leased) {
    if (answered) return;
    if (!entry.again || (edit && !entry.edit)) {
      replace_cause(model, id, touch.cause);
      entry.edit = edit;
    }
    entry.again = true;
    return;
  }
  const bool promoted = edit && !entry.edit;
  if (promoted) {
    const bool queued = entry.queued;
    replace_cause(model, id, touch.cause);
    set_queued(model, entry, false);
    entry.edit = true;
    set_queued(model, entry, queued);
  }
  if (model.view_of(id).brake.waiting.erase(id) > 0) return enqueue(model, id);
  // A change may have mended a failing entry, so it need not sit out its back-off.
  if ((entry.queued && promoted) || (entry.failing && cancel_delay(model, id))) enqueue(model, id);
}

EntryId touch_entry(Model& model, ViewState& view, std::string_view params, const Touch& touch) {
  if (const auto known = model.graph.find(view.id, params)) {
    mark_stale(model, *known, touch);
    return *known;
  }
  const EntryId id = model.graph.add(view.id, params);
  Entry& entry = model.graph[id];
  entry.stale = true;
  entry.edit = touch.lane == Lane::edit;
  entry.cause = touch.cause;
  ++view.counts.entries;
  ++view.counts.stale;
  note_touch(model, id, touch.cause);
  note_stale(model, id);
  claim_key(model, id);
  save_entry(model, id);
  model.journal.make_urgent();
  model.waiters.await(id, touch.waiters, touch.from);
  enqueue(model, id);
  return id;
}

void touch_found(Model& model, ViewState& view, std::string_view params, const Touch& touch) {
  if (!(view.view().lazy || view.view().crawled()) || model.graph.find(view.id, params))
    touch_entry(model, view, params, touch);
}

void reprieve(Entry& entry) {
  // The running lease may be the one that removes it.
  if (entry.evicted && entry.leased) entry.again = true;
  entry.evicted = false;
}

void mark_view_stale(Model& model, ViewState& view, const Touch& touch) {
  if (view.all_stale_from == touch.from && touch.waiters.empty() && touch.lane == Lane::bulk)
    return note_touches(model, touch.cause, view.counts.entries);
  view.all_stale_from = touch.from;
  model.graph.each(view.id, [&](EntryId id) { mark_stale(model, id, touch); });
}

void enqueue(Model& model, EntryId id) {
  Entry& entry = model.graph[id];
  ViewState& view = model.view_of(id);
  const Instant earliest = entry.built_at + view.view().throttle;
  if (entry.built && earliest > model.now.instant && !view.retired && !model.settings.once) {
    // It may have been queued before a reload raised the throttle.
    set_queued(model, entry, false);
    return delay(model, id, earliest);
  }
  set_queued(model, entry, true);
  view.queue(entry.edit ? Lane::edit : Lane::bulk).push(id, rank_of(model, id));
}

void delay(Model& model, EntryId id, Instant until) {
  model.delays.emplace(until, id);
  model.delayed_until[id] = until;
}

void block(Model& model, EntryId id, EntryId until_built) {
  model.graph[id].blocked = true;
  model.blocked.emplace(until_built, id);
}

void hurry(Model& model, EntryId id) {
  if (cancel_delay(model, id)) enqueue(model, id);
}

void release_delayed(Model& model) {
  while (!model.delays.empty() && model.delays.begin()->first <= model.now.instant) {
    const EntryId id = model.delays.begin()->second;
    cancel_delay(model, id);
    enqueue(model, id);
  }
}

void record_failure(Model& model, EntryId id, const std::string& error, Duration cap, LeaseId lease) {
  Entry& entry = model.graph[id];
  ViewState& view = model.view_of(id);
  if (!entry.failing) ++view.counts.failed;
  ++view.measures.failures;
  ++current_period(model).failures;
  entry.failing = true;
  entry.leading = false;
  model.failures[id].fail(error, model.now.instant, cap);
  if (const WaiterList waiters = model.waiters.take(id, lease); !waiters.empty())
    model.waiters.fail(waiters, {ErrorCode::build_failed, describe(model, id) + ": " + error});
  unblock_followers(model, id);
}

void clear_failure(Model& model, EntryId id) {
  Entry& entry = model.graph[id];
  entry.alone = false;
  if (!entry.failing) return;
  entry.failing = false;
  model.failures.erase(id);
  --model.view_of(id).counts.failed;
}

void retry_later(Model& model, EntryId id) {
  Entry& entry = model.graph[id];
  if (entry.again) {
    entry.again = false;
    enqueue(model, id);
    return;
  }
  delay(model, id, model.settings.once ? Instant::max() : model.failures[id].retry_at);
}

void settle(Model& model, EntryId id) {
  Entry& entry = model.graph[id];
  clear_failure(model, id);
  unblock_followers(model, id);
  release_hold(model, id);
  note_answered(model, id, !entry.again);
  if (entry.again) {
    entry.again = false;
    enqueue(model, id);
    return;
  }
  entry.stale = entry.leading = entry.condemned = false;
  --model.view_of(id).counts.stale;
}

void drop(Model& model, EntryId id) {
  ViewState& view = model.view_of(id);
  forget_suspect(model, id);
  view.dropped_before = model.next_lease;
  clear_failure(model, id);
  cancel_delay(model, id);
  unblock_followers(model, id);
  if (model.graph[id].blocked)
    std::erase_if(model.blocked, [&](const auto& pair) { return pair.second == id; });
  --view.counts.entries;
  if (model.graph[id].stale) {
    --view.counts.stale;
    note_answered(model, id, true);
  }
  set_queued(model, model.graph[id], false);
  const bool unfenced = model.graph[id].unfenced;
  const WaiterList waiters = model.waiters.take(id, model.next_lease);
  if (view.view().fragment) {
    set_fragment(model, id, "", waiters);
    model.fragments.erase(id);
  }
  forget_wanted(model, id);
  release_hold(model, id);
  model.unstored.erase(id);
  view.visits.counts.erase(id);
  const std::vector<EntryId> heirs = give_up_key(model, id);
  model.graph.remove(id);
  model.journal.append(record::EntryGone{id});

  for (const EntryId heir : heirs) {
    claim_key(model, heir);
    if (model.graph[heir].rival) continue;
    model.graph[heir].unfenced = unfenced;
    save_entry(model, heir);
    model.journal.make_urgent();
    mark_stale(model, heir, {model.graph[heir].cause, Lane::bulk, model.next_lease, waiters});
  }
  model.waiters.not_found(waiters);
  model.waiters.release(waiters);
}

}  // namespace stoker::core
