#include "scheduler/core/events.hpp"

#include <algorithm>

#include "protocol/limits.hpp"
#include "scheduler/core/entries.hpp"
#include "scheduler/core/measuring.hpp"
#include "scheduler/core/ranks.hpp"
#include "scheduler/core/searches.hpp"

namespace stoker::core {
namespace {

// Where the content was: the entries whose last build reported a tag that overlaps.
TagIndex::Found recorded_entries(const Model& model, std::string_view tag, TagIndex::Searched& searched) {
  TagIndex::Found found;
  model.graph.tags.overlapping(tag, searched, found);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

// Where the content is now, by one of a view's `depends`.
struct Reach {
  enum Kind : std::uint8_t { nothing, entry, look_up, whole_view } kind = nothing;
  Params params;
  Binding binding;
};

Reach reach(const View& view, const TagPattern& pattern, std::string_view tag) {
  if (!pattern.may_bind(tag)) return {};
  if (std::optional<Params> params = pattern.bind_params(tag, view.key_columns))
    return {Reach::entry, std::move(*params)};
  std::optional<Binding> binding = pattern.bind(tag);
  if (!binding) return {};
  if (binding->empty()) return {Reach::whole_view};
  for (const auto& [variable, sql] : view.find) {
    if (sql.empty() && binding->contains(variable)) return {};
  }
  return {Reach::look_up, {}, std::move(*binding)};
}

// A tag can name any entry, so the source's size does not bound those that wait for their first build.
bool has_room(const Model& model, const ViewState& view, std::string_view params) {
  return view.unbuilt() < model.settings.max_unbuilt || view.view().lazy || view.view().crawled() ||
         model.graph.find(view.id, params);
}

// The usual edit names an entry that has its tag, and this is cheaper than finding that entry again.
bool is_sole(const Model& model, std::span<const EntryId> recorded, const ViewState& view,
             std::string_view params) {
  return recorded.size() == 1 && model.graph.view_of(recorded[0]) == view.id &&
         model.graph[recorded[0]].params.view() == params;
}

void touch_named(Model& model, ViewState& view, std::string_view params, const Touch& touch) {
  const std::uint64_t known = view.counts.entries;
  touch_found(model, view, params, touch);
  if (view.counts.entries > known) view.note_named();
}

void touch_recorded(Model& model, std::span<const EntryId> entries, Touch& touch) {
  const Lane lane = touch.lane;
  std::vector<std::size_t> per_view;
  if (entries.size() > limits::edit_entries) {
    per_view.resize(model.views.size());
    for (const EntryId id : entries) ++per_view[model.graph.view_of(id)];
  }
  for (const EntryId id : entries) {
    if (model.view_of(id).retired) continue;
    const bool many = !per_view.empty() && per_view[model.graph.view_of(id)] > limits::edit_entries;
    touch.lane = many ? Lane::bulk : lane;
    mark_stale(model, id, touch);
  }
  touch.lane = lane;
}

}  // namespace

void apply_event(Model& model, std::span<const std::string> tags, const WaiterList& waiters) {
  const Lane lane = tags.size() > limits::edit_tags ? Lane::bulk : Lane::edit;
  TagIndex::Searched searched;
  absl::flat_hash_set<std::string_view> seen;
  std::set<ViewId> whole_views;
  note_event(model, tags);
  for (const std::string& tag : tags) {
    if (tags.size() > 1 && !seen.insert(tag).second) continue;
    // Even if no entry has the tag yet: a running build may be about to report it.
    if (!model.leases.empty()) model.changes.record(tag, model.clock);

    Touch touch{Cause(tag, model.now.instant, model.clock, true), lane, model.next_lease, waiters};
    const TagIndex::Found recorded = recorded_entries(model, tag, searched);
    touch_recorded(model, recorded, touch);
    for (const EntryId id : leading_pages(model, tag, recorded)) {
      mark_stale(model, id, touch);
      move_to_front(model, id);
    }
    bool idle = recorded.empty();
    for (const auto& view : model.views) {
      if (!view || view->retired) continue;
      for (const TagPattern& pattern : view->view().depends) {
        Reach target = reach(view->view(), pattern, tag);
        if (target.kind == Reach::entry && is_sole(model, recorded, *view, target.params)) continue;
        if (target.kind == Reach::entry && !has_room(model, *view, target.params))
          target.kind = Reach::whole_view;
        idle = idle && target.kind == Reach::nothing;
        if (target.kind == Reach::entry) touch_named(model, *view, target.params, touch);
        if (target.kind == Reach::look_up) want_look_up(model, *view, target.binding, touch);
        if (target.kind == Reach::whole_view && whole_views.insert(view->id).second)
          touch_view(model, *view, touch);
      }
    }
    // An earlier tag of this event may have taken the entries that the two share.
    if (TagIndex::Searched anew; idle && (searched.empty() || recorded_entries(model, tag, anew).empty()))
      ++model.idle_tags;
  }
}

DryRun rehearse_event(const Model& model, std::span<const std::string> tags) {
  using Rule = DryRun::Rule;
  DryRun run;
  const auto add = [&](DryRun::Touched touched) {
    run.cut = run.touched.size() == limits::listed_entries;
    if (!run.cut) run.touched.push_back(std::move(touched));
  };
  for (auto tag = tags.begin(); tag != tags.end() && !run.cut; ++tag) {
    TagIndex::Searched searched;
    for (const EntryId id : recorded_entries(model, *tag, searched)) {
      const ViewState& view = model.view_of(id);
      if (!view.retired && !run.cut) add({*tag, view.view().name, Rule::recorded, model.key_of(id)});
    }
    for (const auto& state : model.views) {
      if (!state || state->retired) continue;
      const View& view = state->view();
      for (const TagPattern& pattern : view.depends) {
        const Reach target = reach(view, pattern, *tag);
        if (target.kind == Reach::entry &&
            (!(view.lazy || view.crawled()) || model.graph.find(state->id, target.params)))
          add({*tag, view.name, Rule::entry, view.key_of(target.params)});
        if (target.kind == Reach::look_up) add({*tag, view.name, Rule::look_up, "", target.binding});
        if (target.kind == Reach::whole_view) add({*tag, view.name, Rule::whole_view});
      }
    }
  }
  return run;
}

}  // namespace stoker::core
