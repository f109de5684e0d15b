// Says what a change of recipe means for the values already in a store.
#include <algorithm>

#include "config/recipe.hpp"

namespace stoker {
namespace {

bool decodes(const View& view, const std::string& column) {
  const auto filter = view.filters.find(column);
  return filter != view.filters.end() && filter->second == Filter::urldecode;
}

Recipe output_settings(Recipe recipe) {
  recipe.view.priority = 0;
  recipe.view.timeout = {};
  recipe.view.find.clear();
  recipe.source.name.clear();
  recipe.source.tls_ca.clear();
  recipe.store.name.clear();
  return recipe;
}

}  // namespace

bool share_keys(const Recipe& a, const Recipe& b) {
  if (a.store.type != b.store.type) return false;
  const std::vector<std::string>& ours = a.store.servers;
  const std::vector<std::string>& theirs = b.store.servers;
  return a.store.name == b.store.name ||
         std::find_first_of(ours.begin(), ours.end(), theirs.begin(), theirs.end()) != ours.end();
}

bool same_keys(const Recipe& a, const Recipe& b) {
  return a.view.key == b.view.key && share_keys(a, b) &&
         std::all_of(a.view.key_columns.begin(), a.view.key_columns.end(), [&](const std::string& column) {
           return decodes(a.view, column) == decodes(b.view, column);
         });
}

bool same_output(const Recipe& a, const Recipe& b) { return output_settings(a) == output_settings(b); }

}  // namespace stoker
