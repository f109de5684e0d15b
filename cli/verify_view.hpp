// One view as `stoker verify` sees it: through its source, its store and the scheduler.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "cli/scheduler_client.hpp"
#include "worker/expected.hpp"

namespace stoker::cli {

class VerifiedView {
 public:
  VerifiedView(const Recipe& recipe, const Secrets& secrets, Connections& connections,
               SchedulerClient& scheduler);

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const View& view() const { return recipe_.view; }

  // Those that the source lists or the scheduler knows, now.
  std::set<Params> entries();
  // The entries that would have made the store's other keys, where those fit the view's `key`.
  std::vector<Params> strays(const std::set<Params>& entries);
  // One for each item. Throws Unreachable.
  std::vector<Comparison> compare(std::span<const Item> items);

  void ask_scheduler();
  // Whether the scheduler, when last asked, had work left that may reach the entry.
  [[nodiscard]] bool is_pending(const Params& params) const;
  // Whether its builds fail, so that waiting will not help.
  bool is_failing(const Params& params);
  // Returns once the entries are built again, or a build has failed.
  void repair(const std::vector<Params>& entries);

 private:
  const Recipe& recipe_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Store> store_;
  SchedulerClient& scheduler_;
  std::map<Params, bool> known_;  // Whether each is fresh.
  bool searching_ = false;        // A listing or look-up may yet add entries.
};

}  // namespace stoker::cli
