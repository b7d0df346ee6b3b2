cmake_minimum_required(VERSION 3.25)
project(leeward VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Simulates a game world's wind and water, and streams them to thin clients")

option(LEEWARD_BATCH "Compile several sources at a time, which is quicker but for small edits" ON)
option(LEEWARD_WERROR "Treat warnings as errors" OFF)
option(LEEWARD_PROGRAMS "Build the server and the tools, and not only libleeward"
  ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(LEEWARD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL}
  LEEWARD_PROGRAMS OFF)
set(LEEWARD_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set(LEEWARD_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Kernels.cmake)

if(LEEWARD_PROGRAMS)
  add_subdirectory(proto)
  add_subdirectory(kernels)
  add_subdirectory(input)
  add_subdirectory(server)
else()
  add_subdirectory(proto EXCLUDE_FROM_ALL)
  add_subdirectory(kernels EXCLUDE_FROM_ALL)
endif()
add_subdirectory(client)
if(LEEWARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Precompile.cmake)
include(cmake/Batch.cmake)
include(cmake/Install.cmake)
