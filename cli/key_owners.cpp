#include "cli/key_owners.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace stoker::cli {

std::vector<const Recipe*> possible_owners(const Config& config, std::string_view key) {
  std::vector<const Recipe*> owners;
  std::vector<std::string> patterns;
  for (const Recipe& recipe : config.recipes) {
    if (!recipe.view.key.match(key).empty()) owners.push_back(&recipe);
    patterns.push_back(quote(recipe.view.key.text()));
  }
  if (owners.empty()) {
    throw Error(fmt::format("key {} fits no view of {}, whose keys are: {}", quote(key), config.file,
                            patterns.empty() ? "none" : join(patterns)));
  }
  const auto fixed_text = [](const Recipe* recipe) { return join(recipe->view.key.literals(), "").size(); };
  std::stable_sort(owners.begin(), owners.end(),
                   [&](const Recipe* a, const Recipe* b) { return fixed_text(a) > fixed_text(b); });
  return owners;
}

}  // namespace stoker::cli
