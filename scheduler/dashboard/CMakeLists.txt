# Writes files.cpp, which holds the dashboard's files as string literals.
file(GLOB files CONFIGURE_DEPENDS *.html *.css *.js *.svg)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(path IN LISTS files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND cases "  if (name == \"${name}\") return R\"embedded(${text})embedded\";\n")
endforeach()
file(CONFIGURE OUTPUT files.cpp @ONLY CONTENT [[
#include "scheduler/dashboard/files.hpp"

std::string_view stoker::dashboard_file(std::string_view name) {
@cases@  return {};
}
]])
