#include "scheduler/core/ranks.hpp"

#include <algorithm>

#include "protocol/limits.hpp"
#include "scheduler/core/entries.hpp"
#include "scheduler/core/keys.hpp"

namespace stoker::core {
namespace {

constexpr Rank leading_rank = Rank{1} << 20;
constexpr Rank priority_step = 2 * leading_rank;
// Fragments go first, so that their includers are not built twice.
constexpr Rank fragment_rank = priority_step << 33;
constexpr std::chrono::minutes half_life{10};

Rank base_rank(const View& view, int priority) {
  return (view.fragment ? fragment_rank : 0) + priority * priority_step;
}

// The keys that a request may be for: by the crawl, by `url`, or by its path alone.
std::vector<std::string> keys_of_uri(const View& view, const std::string& uri) {
  if (view.crawled()) return {view.key_of(pack_params(std::array{uri}))};
  std::vector<std::string> keys{path_of_uri(uri)};
  const std::vector<std::string>& variables = view.url.variables();
  const bool has_query = view.url.text().find('?') != std::string::npos;
  for (const std::vector<std::string>& values : view.url.match(has_query ? url_decode(uri) : keys[0])) {
    std::vector<std::string> columns;
    for (const std::string& column : view.key_columns) {
      const auto at =
          static_cast<std::size_t>(std::find(variables.begin(), variables.end(), column) - variables.begin());
      if (at < values.size()) columns.push_back(values[at]);
    }
    if (columns.size() != view.key_columns.size()) break;
    if (std::string key = view.key_of(pack_params(columns)); key != keys[0]) keys.push_back(std::move(key));
  }
  return keys;
}

}  // namespace

Rank rank_of(const Model& model, EntryId id) {
  const ViewState& view = model.view_of(id);
  const Entry& entry = model.graph[id];
  const Rank base = base_rank(view.view(), view.view().priority_of(entry.params.view()));
  if (entry.leading) return base + leading_rank;
  const auto visits = view.visits.counts.find(id);
  return visits == view.visits.counts.end() ? base : base + visits->second;
}

Rank rank_of(const ViewState& view) { return base_rank(view.view(), view.view().priority); }

// A page that names the tag first is about it. Failing that, a list has more tags than what it lists.
std::vector<EntryId> leading_pages(const Model& model, std::string_view tag,
                                   std::span<const EntryId> touched) {
  std::vector<std::pair<std::pair<bool, std::size_t>, EntryId>> pages;
  for (const EntryId id : touched) {
    if (!model.view_of(id).fetches() || model.view_of(id).retired) continue;
    const std::uint32_t tags = model.graph[id].tags;
    pages.push_back({{!tags_overlap(model.graph.tags.first(tags), tag), model.graph.tags.count(tags)}, id});
  }
  std::sort(pages.begin(), pages.end());
  std::vector<EntryId> leading;
  for (const auto& page : pages) {
    if (page.first == pages.front().first) leading.push_back(page.second);
  }
  // Where all are alike, as under a menu's tag, popularity should decide.
  if (leading.size() > limits::leading_pages || (leading.size() == pages.size() && pages.size() > 1))
    leading.clear();
  return leading;
}

void move_to_front(Model& model, EntryId id) {
  Entry& entry = model.graph[id];
  if (entry.leading) return;
  entry.leading = true;
  if (entry.queued) enqueue(model, id);
}

void add_visits(Model& model, ViewState& view, const std::map<std::string, std::uint32_t>& visits) {
  auto& counts = view.visits.counts;
  if (model.now.instant >= view.visits.halve_at) {
    view.visits.halve_at = model.now.instant + half_life;
    for (auto each = counts.begin(); each != counts.end();) {
      const auto entry = each++;
      if ((entry->second /= 2) == 0) counts.erase(entry);
    }
  }
  for (const auto& [uri, count] : visits) {
    for (const std::string& key : keys_of_uri(view.view(), uri)) {
      for (const EntryId id : find_key(model, key)) {
        if (model.graph.view_of(id) == view.id)
          counts[id] = static_cast<std::uint32_t>(std::min(Rank{counts[id]} + count, leading_rank - 1));
      }
    }
  }
}

}  // namespace stoker::core
