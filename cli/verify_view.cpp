#include "cli/verify_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/list_entries.hpp"
#include "protocol/limits.hpp"
#include "protocol/text.hpp"
#include "protocol/wire.hpp"

namespace stoker::cli {
namespace {

constexpr std::size_t entries_per_read = 200;
// Within a request's limit, however long their params are.
constexpr std::size_t entries_per_repair = limits::request_bytes / limits::params_bytes / 4;

bool is_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Reads keys back into params. The app may keep keys of its own in the store, and "f{book}c{chapter}" fits
// "fancy_cache", so a column that holds only integers matches only an integer.
class KeyReader {
 public:
  KeyReader(const View& view, const std::set<Params>& entries)
      : view_(view), integers_(view.key_columns.size(), !entries.empty()) {
    for (const Params& params : entries) {
      const auto values = unpack_params(params, integers_.size());
      for (std::size_t i = 0; i < values.size(); ++i) integers_[i] = integers_[i] && is_integer(values[i]);
    }
  }

  [[nodiscard]] std::optional<Params> read(std::string_view key) const {
    for (std::vector<std::string>& values : view_.key.match(key)) {
      bool fits = true;
      for (std::size_t i = 0; i < values.size(); ++i) {
        fits = fits && (!integers_[i] || is_integer(values[i]));
        if (is_decoded(i)) escape_percents(values[i]);
      }
      if (fits) return pack_params(values);
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool is_decoded(std::size_t column) const {
    const auto filter = view_.filters.find(view_.key_columns[column]);
    return filter != view_.filters.end() && filter->second == Filter::urldecode;
  }

  static void escape_percents(std::string& value) {
    for (std::size_t at = 0; (at = value.find('%', at)) != std::string::npos;) value.insert(++at, "25");
  }

  const View& view_;
  std::vector<bool> integers_;
};

}  // namespace

VerifiedView::VerifiedView(const Recipe& recipe, const Secrets& secrets, Connections& connections,
                           SchedulerClient& scheduler)
    : recipe_(recipe),
      source_(open_source(recipe, connections)),
      store_(open_store(recipe, secrets)),
      scheduler_(scheduler) {}

std::set<Params> VerifiedView::entries() {
  ask_scheduler();
  const std::vector<Params> listed = list_entries(view(), *source_);
  std::set<Params> all(listed.begin(), listed.end());
  for (const auto& [params, fresh] : known_) all.insert(params);
  return all;
}

std::vector<Params> VerifiedView::strays(const std::set<Params>& entries) {
  if (view().key_columns.empty()) return {};
  std::set<std::string, std::less<>> made;
  for (const Params& params : entries) made.insert(view().key_of(params));
  const KeyReader reader(view(), entries);
  std::vector<Params> found;
  store_->walk(view(), [&](std::string_view key) {
    if (made.contains(key)) return;
    if (auto params = reader.read(key)) found.push_back(std::move(*params));
  });
  return found;
}

std::vector<Comparison> VerifiedView::compare(std::span<const Item> items) {
  const auto read = [&](std::span<const Item> some) {
    return stoker::compare(view(), *source_, *store_, some, time_limit(view()));
  };
  std::vector<Comparison> all;
  while (all.size() < items.size()) {
    const auto rest = items.subspan(all.size());
    for (Comparison& one : read(rest.first(std::min(entries_per_read, rest.size())))) {
      const Item& item = items[all.size()];
      if (one.failure == Outcome::split) one = read({&item, 1}).front();
      if (one.failure == Outcome::unreachable) throw Unreachable(one.error);
      if (one.match == Match::missing_empty)
        one.match = known_.contains(item.params) ? Match::missing : Match::same;
      all.push_back(std::move(one));
    }
  }
  return all;
}

void VerifiedView::ask_scheduler() {
  known_ = known_entries(scheduler_, view());
  // During a search no entry is fresh.
  searching_ = std::none_of(known_.begin(), known_.end(), [](const auto& entry) { return entry.second; });
  if (!searching_) return;
  const Json counts = scheduler_.ask({{"op", "status"}}).at("views").at(view().name);
  searching_ = counts.at("stale") > counts.at("failed");
}

bool VerifiedView::is_pending(const Params& params) const {
  const auto found = known_.find(params);
  return found == known_.end() ? searching_ : !found->second;
}

bool VerifiedView::is_failing(const Params& params) {
  try {
    return scheduler_.ask({{"op", "why"}, {"key", view().key_of(params)}}).at("state") == "failed";
  } catch (const NoScheduler&) {
    throw;
  } catch (const Error&) {
    return false;  // The scheduler has no such entry.
  }
}

void VerifiedView::repair(const std::vector<Params>& entries) {
  for (std::size_t first = 0; first < entries.size(); first += entries_per_repair) {
    std::vector<std::string> part;
    for (std::size_t i = first; i < std::min(entries.size(), first + entries_per_repair); ++i)
      part.push_back(params_to_text(entries[i]));
    try {
      scheduler_.ask({{"op", "repair"}, {"view", view().name}, {"entries", part}, {"wait", true}});
    } catch (const NoScheduler&) {
      throw;
    } catch (const Error& fault) {
      // The rest may still be mended, and the next look names what was not.
      fmt::print(stderr, "{}\n", one_line(fault.what()));
    }
  }
}

}  // namespace stoker::cli
