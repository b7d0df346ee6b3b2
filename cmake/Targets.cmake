# leeward_library(NAME SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...])
# A static library whose headers are included by their path from the repository's root.
function(leeward_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# leeward_test(NAME LABELS ... SOURCES ... LIBRARIES ...)
# A GoogleTest program. Labels: `unit` also runs under ASan and UBSan, `threads` also under TSan,
# `end_to_end` starts real programs, and `./run test` leaves out `long`.
function(leeward_test name)
  cmake_parse_arguments(arg "" "" "LABELS;SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} test_support GTest::gmock_main)
  if(NOT arg_LABELS MATCHES "physics|long")
    set_target_properties(${name} PROPERTIES LEEWARD_UNOPTIMISED ON)
  endif()
  # CTest matches labels as patterns, and gtest_discover_tests cannot pass a list.
  list(JOIN arg_LABELS "+" labels)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${labels} TIMEOUT 600)
  foreach(label ${arg_LABELS})
    if(NOT TARGET ${label}_tests)
      add_custom_target(${label}_tests)
    endif()
    add_dependencies(${label}_tests ${name})
  endforeach()
endfunction()
