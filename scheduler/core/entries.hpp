// The life of an entry: made, marked stale, queued, failed, settled and dropped.
#pragma once

#include "scheduler/core/model.hpp"

namespace stoker::core {

void mark_stale(Model& model, EntryId id, const Touch& touch);
// As mark_stale, but it makes the entry if there is none.
EntryId touch_entry(Model& model, ViewState& view, std::string_view params, const Touch& touch);
// For an entry that the source has: a lazy or crawled view is not given new ones.
void touch_found(Model& model, ViewState& view, std::string_view params, const Touch& touch);
// Calls off the entry's eviction.
void reprieve(Entry& entry);
void mark_view_stale(Model& model, ViewState& view, const Touch& touch);

// For a stale entry that is nowhere: neither leased, queued, delayed nor blocked.
void enqueue(Model& model, EntryId id);
void delay(Model& model, EntryId id, Instant until);
void block(Model& model, EntryId id, EntryId until_built);
// Queues the entry if it is delayed, as far as its view's `throttle` allows.
void hurry(Model& model, EntryId id);
// Queues the entries whose delays have run out.
void release_delayed(Model& model);

// Records the error, and tells those who waited for `lease`. `cap` bounds the back-off.
void record_failure(Model& model, EntryId id, const std::string& error, Duration cap, LeaseId lease);
void clear_failure(Model& model, EntryId id);
void retry_later(Model& model, EntryId id);
// The entry's build is in the store. It stays stale if it has been touched since.
void settle(Model& model, EntryId id);
// Forgets an entry that is not leased, and gives its key to a rival.
void drop(Model& model, EntryId id);

}  // namespace stoker::core
