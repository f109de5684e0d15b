// Tells entries that are out of date from those that are only being rebuilt.
#pragma once

#include <span>
#include <vector>

#include "cli/verify_view.hpp"

namespace stoker::cli {

// An entry that did not match its source.
struct Suspect {
  VerifiedView* view = nullptr;
  Params params;
  Comparison seen;
};

struct Verdict {
  std::vector<Suspect> mismatches;
  std::size_t unjudged = 0;  // They were being rebuilt.
};

// Compares the entries once.
std::vector<Suspect> find_suspects(VerifiedView& view, const std::vector<Params>& entries);

// Watches the suspects for a few seconds. `views` are all that the configuration has.
Verdict judge(std::vector<Suspect> suspects, std::span<VerifiedView> views);

}  // namespace stoker::cli
