# Recipes are apart from the loader, since the scheduler's core may link nothing that does I/O.
stoker_library(recipe file_keys.cpp ignored.cpp paths.cpp recipe.cpp recipe_codec.cpp recipe_compare.cpp)
target_link_libraries(stoker_recipe PUBLIC stoker_protocol PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash)

stoker_library(mustache mustache.cpp)
target_link_libraries(stoker_mustache PUBLIC stoker_protocol)

file(GLOB readers CONFIGURE_DEPENDS *_table.cpp view_*.cpp)
stoker_library(config ${readers} address.cpp config.cpp document.cpp keys.cpp passwords.cpp secret.cpp table.cpp
               template_files.cpp text_file.cpp)
target_link_libraries(stoker_config PUBLIC stoker_recipe PRIVATE stoker_mustache PkgConfig::toml PkgConfig::zmq)
