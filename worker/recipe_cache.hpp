// The recipes that one thread has worked with lately, each with its source and store.
#pragma once

#include <list>
#include <string_view>
#include <utility>

#include "worker/job_runner.hpp"

namespace stoker {

class RecipeCache {
 public:
  explicit RecipeCache(const Secrets& secrets) : secrets_(secrets), connections_(secrets) {}

  // Null if it is not here. What these return lasts until the next add().
  OpenRecipe* find(RecipeHash hash);
  // At the bound, it drops the recipe that was used longest ago. Throws Error for bytes that are not that
  // recipe.
  OpenRecipe& add(RecipeHash hash, std::string_view bytes);

 private:
  std::shared_ptr<Store> store_for(const Recipe& recipe);

  Secrets secrets_;
  Connections connections_;
  std::list<std::pair<RecipeHash, OpenRecipe>> recipes_;  // The latest used comes first.
};

}  // namespace stoker
