# The core links no library that does I/O.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
stoker_library(core ${sources})
target_link_libraries(stoker_core PUBLIC stoker_recipe absl::flat_hash_map absl::flat_hash_set absl::inlined_vector)
