# Parses the libraries' headers once for the server, the tools and the tests, which saves a third of
# their build. Only GCC's builds of the whole project do it.
if(NOT PROJECT_IS_TOP_LEVEL OR NOT LEEWARD_PROGRAMS OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  return()
endif()

set(headers <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex> <optional>
  <span> <string> <thread> <vector> <absl/status/statusor.h> <absl/strings/str_format.h>
  <google/protobuf/message.h> <google/protobuf/extension_set.h>)
# Every user of one must have these options. With one, GCC 12 sees overruns in std::string's moves.
set(leeward_headers_options -fPIC -pthread -fpch-preprocess
  -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
set(leeward_test_headers_options ${leeward_headers_options} -O0)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cc CONTENT "")
add_library(leeward_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cc)
target_precompile_headers(leeward_headers PRIVATE ${headers})
target_compile_options(leeward_headers PRIVATE ${leeward_headers_options})
target_link_libraries(leeward_headers PRIVATE absl::statusor protobuf::libprotobuf)
if(LEEWARD_TESTS)
  find_package(GTest CONFIG REQUIRED)
  add_library(leeward_test_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cc)
  target_precompile_headers(leeward_test_headers PRIVATE ${headers} <gmock/gmock.h>)
  target_compile_options(leeward_test_headers PRIVATE ${leeward_test_headers_options})
  target_link_libraries(leeward_test_headers PRIVATE absl::statusor protobuf::libprotobuf GTest::gmock)
endif()

function(leeward_precompile folder)
  leeward_targets_in(${folder} targets)
  foreach(target ${targets})
    # A test that does little arithmetic of its own takes longer to optimise than to run.
    get_target_property(unoptimised ${target} LEEWARD_UNOPTIMISED)
    set(from leeward_headers)
    if(unoptimised)
      set(from leeward_test_headers)
    endif()
    target_precompile_headers(${target} REUSE_FROM ${from})
    target_compile_options(${target} PRIVATE ${${from}_options})
  endforeach()
endfunction()

leeward_precompile(${PROJECT_SOURCE_DIR}/input)
leeward_precompile(${PROJECT_SOURCE_DIR}/server)
leeward_precompile(${PROJECT_SOURCE_DIR}/client/cli)
if(LEEWARD_TESTS)
  leeward_precompile(${PROJECT_SOURCE_DIR}/tests)
endif()
