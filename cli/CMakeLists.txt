file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(stoker ${sources})
target_link_libraries(stoker PRIVATE stoker_scheduler stoker_worker stoker_config CLI11::CLI11
                                     nlohmann_json::nlohmann_json PkgConfig::systemd PkgConfig::zmq spdlog::spdlog)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS STOKER_VERSION="${PROJECT_VERSION}")
