// Keeps the Measures in step with the entries. Nothing that the core decides depends on them.
#pragma once

#include <span>

#include "scheduler/core/model.hpp"

namespace stoker::core {

// For the event that has just advanced the clock.
void note_event(Model& model, std::span<const std::string> tags);
void note_rebuild(Model& model, const Rebuild& rebuild);
void note_touch(Model& model, EntryId id, const Cause& cause);
// The cause touched this many entries that were not visited, since all of them were stale already.
void note_touches(Model& model, const Cause& cause, std::size_t entries);

// The entry has become stale, and has its cause.
void note_stale(Model& model, EntryId id);
// The only way to change a stale entry's cause. Call it before changing the lane.
void replace_cause(Model& model, EntryId id, const Cause& cause);
// A stale entry's build or removal is in the store. `fresh`: that answers its latest cause too.
void note_answered(Model& model, EntryId id, bool fresh);
// The only way to change Entry::queued. A queued entry must not change its lane.
void set_queued(Model& model, Entry& entry, bool queued);

Period& current_period(Model& model);

}  // namespace stoker::core
