#include "scheduler/core/fragments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/limits.hpp"
#include "scheduler/core/entries.hpp"
#include "scheduler/core/keys.hpp"

namespace stoker::core {
namespace {

// A normalised tag writes a percent sign as %25.
constexpr std::string_view tag_start = "%/";
// Of one includer, so that its job fits in a frame.
constexpr std::size_t most_included_bytes = 8 * limits::fragment_bytes;
constexpr Duration search_pause{10};

std::string fragment_tag(std::string_view key) {
  std::string tag(tag_start);
  append_escaped(tag, key);
  return tag;
}

std::optional<EntryId> find_fragment(const Model& model, const std::string& key) {
  return model.graph.find_owner(
      key, [&](EntryId id) { return model.view_of(id).view().fragment && model.key_of(id) == key; });
}

template <typename Test>
const ViewState* find_fragment_view(const Model& model, Test test) {
  for (const auto& view : model.views) {
    if (view && view->view().fragment && test(*view)) return view.get();
  }
  return nullptr;
}

// The event that made a new includer may be about to find its fragment too. The wait is bounded, since under
// constant events there is always a search.
bool may_soon_be_found(const Model& model, const Entry& includer, const std::string& key) {
  return !includer.built && !model.settings.once &&
         find_fragment_view(model, [&](const ViewState& each) {
           return each.searches() > 0 && !each.look_up_backoff.failing() && !each.listing_backoff.failing() &&
                  model.now.instant - includer.cause.since() < each.view().timeout &&
                  !each.view().key.match(key).empty();
         }) != nullptr;
}

// Before the build, so that a change of the fragment during it finds the includer.
void ensure_tags(Model& model, EntryId id) {
  Entry& entry = model.graph[id];
  std::vector<std::string> tags = model.graph.tags.tags(entry.tags);
  const std::size_t had = tags.size();
  for (std::string& tag : fragment_tags(model.view_of(id).view(), entry.params.view())) {
    if (std::find(tags.begin(), tags.end(), tag) == tags.end()) tags.push_back(std::move(tag));
  }
  if (tags.size() == had) return;
  model.graph.tags.assign(id, entry.tags, std::vector<std::string_view>(tags.begin(), tags.end()));
  entry.unsaved_tags = true;
}

void touch_includers(Model& model, EntryId id, Touch touch) {
  TagIndex::Found includers;
  TagIndex::Searched searched;
  model.graph.tags.overlapping(fragment_tag(model.key_of(id)), searched, includers);
  std::sort(includers.begin(), includers.end());
  std::vector<std::size_t> per_view(model.views.size());
  for (const EntryId includer : includers) ++per_view[model.graph.view_of(includer)];

  const Lane lane = touch.lane;
  for (const EntryId includer : includers) {
    const ViewState& view = model.view_of(includer);
    if (view.retired) continue;
    touch.lane = per_view[view.id] > limits::edit_entries ? Lane::bulk : lane;
    mark_stale(model, includer, touch);
    // It shows the bytes already, but its own includers may not.
    const auto nested = model.fragments.find(includer);
    if (nested != model.fragments.end() && !model.graph[includer].stale && !touch.waiters.empty())
      touch_includers(model, includer, {touch.cause, lane, nested->second.changed_from, touch.waiters});
  }
}

}  // namespace

std::vector<std::string> fragment_tags(const View& view, std::string_view params) {
  if (view.include.empty()) return {};
  std::vector<std::string> tags = view.included_keys(params);
  std::transform(tags.begin(), tags.end(), tags.begin(), fragment_tag);
  std::sort(tags.begin(), tags.end());
  tags.erase(std::unique(tags.begin(), tags.end()), tags.end());
  return tags;
}

bool is_fragment_tag(std::string_view tag) { return tag.starts_with(tag_start); }

bool waits_for_fragment_list(const Model& model, const ViewState& view) {
  return !view.retired && !view.view().include.empty() &&
         find_fragment_view(model, [](const ViewState& fragments) {
           return !fragments.retired && !fragments.listed && !fragments.listing_backoff.failing();
         }) != nullptr;
}

bool has_stale_fragments(const Model& model, const ViewState& view) {
  return !view.view().include.empty() && find_fragment_view(model, [](const ViewState& fragments) {
                                           return fragments.counts.stale + fragments.searches() > 0;
                                         }) != nullptr;
}

bool FragmentPack::ready(EntryId id) {
  const View& view = model_.view_of(id).view();
  if (view.include.empty()) return true;
  ensure_tags(model_, id);
  const auto fail = [&](const std::string& error) {
    record_failure(model_, id, error, Backoff::outage_cap, model_.next_lease);
    retry_later(model_, id);
    return false;
  };
  std::size_t bytes = 0;
  for (const std::string& key : view.included_keys(model_.graph[id].params.view())) {
    const auto fragment = find_fragment(model_, key);
    std::string error;
    if (!fragment && may_soon_be_found(model_, model_.graph[id], key)) {
      delay(model_, id, model_.now.instant + search_pause);
      return false;
    }
    if (!fragment) {
      const ViewState* unlisted =
          find_fragment_view(model_, [](const ViewState& each) { return !each.retired && !each.listed; });
      if (unlisted == nullptr) continue;
      error = unlisted->listing_backoff.error;
    } else if (model_.graph[*fragment].built || model_.view_of(*fragment).retired) {
      const auto kept = model_.fragments.find(*fragment);
      if (kept != model_.fragments.end()) bytes += kept->second.bytes.size();
      continue;
    } else if (model_.graph[*fragment].failing) {
      error = describe(model_, *fragment) + ": " + model_.failures[*fragment].error;
    } else {
      block(model_, id, *fragment);
      return false;
    }
    return fail("it includes a fragment that has never been built: " + error);
  }
  return bytes <= most_included_bytes ||
         fail(fmt::format("its fragments take {} bytes, over the limit of {}; include fewer", bytes,
                          most_included_bytes));
}

void FragmentPack::add_includes(EntryId id, Item& item) {
  const View& view = model_.view_of(id).view();
  if (view.include.empty()) return;
  for (const std::string& key : view.included_keys(item.params)) add(find_fragment(model_, key), item);
}

void FragmentPack::add(std::optional<EntryId> fragment, Item& item) {
  const auto [place, added] = positions_.try_emplace(fragment, job_.fragments.size());
  item.includes.push_back(place->second);
  if (!added) return;
  const auto found = fragment ? model_.fragments.find(*fragment) : model_.fragments.end();
  bytes_ += job_.fragments.emplace_back(found == model_.fragments.end() ? "" : found->second.bytes).size();
}

void set_fragment(Model& model, EntryId id, std::string bytes, const WaiterList& waiters) {
  Fragment& fragment = model.fragments[id];
  const bool changed = fragment.bytes != bytes;
  if (changed) {
    fragment = {std::move(bytes), model.next_lease};
    // In one commit with the includers' stale marks.
    model.journal.append(record::Bytes{id, fragment.bytes});
  }
  if (!changed && waiters.empty()) return;
  const Entry& entry = model.graph[id];
  touch_includers(model, id,
                  {entry.cause, entry.edit ? Lane::edit : Lane::bulk, fragment.changed_from, waiters});
}

}  // namespace stoker::core
