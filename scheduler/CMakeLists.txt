add_subdirectory(core)

file(GLOB sources CONFIGURE_DEPENDS *.cpp http/*.cpp)
add_subdirectory(dashboard)
stoker_library(scheduler ${sources} ${CMAKE_CURRENT_BINARY_DIR}/dashboard/files.cpp)
target_link_libraries(stoker_scheduler PUBLIC stoker_core stoker_config PRIVATE PkgConfig::zmq PkgConfig::xxhash
                                                                                SQLite::SQLite3)
target_link_libraries(stoker_scheduler PUBLIC stoker_sql PRIVATE nlohmann_json::nlohmann_json absl::strings
                                                               PkgConfig::httplib PkgConfig::crypto PkgConfig::prometheus)
