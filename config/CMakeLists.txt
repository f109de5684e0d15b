# Recipes are apart from the loader, since the scheduler's core may link nothing that does I/O.
stoker_library(recipe recipe.cpp recipe_codec.cpp)
target_link_libraries(stoker_recipe PUBLIC stoker_protocol PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash)
