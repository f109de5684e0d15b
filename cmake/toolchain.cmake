# Compiler and linker settings shared by every target.

# No file of the program may be compiled with less: the linker keeps one copy of each template, and may pick that
# file's slow std::string for all.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 wrongly reports these inside std::string and std::variant (GCC bugs 105329 and 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(STOKER_WERROR)
  add_compile_options(-Werror)
endif()
include_directories(${PROJECT_SOURCE_DIR})

# Each target is compiled as one file, since reading the headers is most of the work for the compiler and for
# clang-tidy. So a name in an anonymous namespace must be unique in its target.
if(NOT CMAKE_BUILD_TYPE MATCHES "^(None|Debug)$" AND NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ takes the joined files for headers.
  add_compile_options(-Wno-subobject-linkage)
  # Its budget for inlining is meant for one file, and runs out before std::string's smallest functions.
  add_compile_options(--param=inline-unit-growth=150)
endif()

# An event passes through three libraries, and inlining across them saves about 7% of its time.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"
   AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# stoker_library(NAME file...): a static library, named stoker_NAME.
function(stoker_library name)
  add_library(stoker_${name} STATIC ${ARGN})
endfunction()
