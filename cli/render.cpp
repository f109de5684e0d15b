// `stoker render KEY`: prints the bytes that the recipe gives now.

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/key_owners.hpp"
#include "cli/print_bytes.hpp"
#include "protocol/text.hpp"
#include "worker/source/source.hpp"

namespace stoker::cli {
namespace {

bool decodes_its_key(const View& view) {
  return std::any_of(view.key_columns.begin(), view.key_columns.end(), [&](const std::string& column) {
    const auto filter = view.filters.find(column);
    return filter != view.filters.end() && filter->second == Filter::urldecode;
  });
}

// The entries that would have this key.
std::vector<Item> candidates(const View& view, Source& source, const std::string& key, Instant until) {
  std::vector<Item> items;
  if (!decodes_its_key(view)) {
    for (const auto& values : view.key.match(key)) items.push_back({pack_params(values)});
    return items;
  }
  // Many spellings decode to one key, and only the source knows which it holds.
  source.list(
      [&](const std::vector<Params>& part) {
        for (const Params& params : part) {
          if (view.key_of(params) == key) items.push_back({params});
        }
        return items.empty();
      },
      until);
  return items;
}

// Nothing if the view has no such entry.
std::optional<std::string> render_in(const Recipe& recipe, Connections& connections, const std::string& key) {
  const std::unique_ptr<Source> source = open_source(recipe, connections);
  const Instant until = std::chrono::steady_clock::now() + recipe.view.timeout;
  for (const Item& item : candidates(recipe.view, *source, key, until)) {
    Reading reading = std::move(source->read({&item, 1}, until).entries.at(0));
    if (reading.failure) throw Error(reading.error);
    if (reading.exists) return std::move(reading.value);
  }
  return std::nullopt;
}

}  // namespace

int render(const Arguments& arguments) {
  const Config config = load_config(arguments.config);
  const std::vector<const Recipe*> owners = possible_owners(config, arguments.key);
  Connections connections(config.secrets);
  std::vector<std::string> faults;
  for (const Recipe* recipe : owners) {
    try {
      if (const auto value = render_in(*recipe, connections, arguments.key)) {
        print_bytes(*value);
        return exit_done;
      }
    } catch (const Error& fault) {
      // The key may still be another view's.
      faults.push_back(fmt::format("{}: view {}: {}", config.where("view." + recipe->view.name),
                                   quote(recipe->view.name), fault.what()));
    }
  }
  if (!faults.empty()) throw Error(join(faults, "; "));

  const View& likeliest = owners.front()->view;
  if (!likeliest.empty) {
    throw Error(fmt::format("key {} does not exist: view {} has no rows for it", quote(arguments.key),
                            quote(likeliest.name)));
  }
  print_bytes(*likeliest.empty);
  return exit_done;
}

}  // namespace stoker::cli
