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
# `end_to_end` starts real programs, and `./run test` leaves out `long`. A physics test that is
# instantiated with the prefix Long has only that label.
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
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_FILTER -Long/*
    PROPERTIES LABELS ${labels} TIMEOUT 600)
  if("physics" IN_LIST arg_LABELS)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_FILTER Long/*
      PROPERTIES LABELS long TIMEOUT 600)
  endif()
  foreach(label ${arg_LABELS})
    if(NOT TARGET ${label}_tests)
      add_custom_target(${label}_tests)
    endif()
    add_dependencies(${label}_tests ${name})
  endforeach()
endfunction()

# Links a program to the CUDA emulator in place of the real runtime, and takes it out of `all`.
function(leeward_emulate target)
  target_link_libraries(${target} PRIVATE cuda_emulator)
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY None EXCLUDE_FROM_ALL ON)
endfunction()

# leeward_cuda_test(NAME SOURCES ... LIBRARIES ...)
# A GoogleTest program on the emulator, which may also start leeward-server-emulated. It has the
# label `cuda` and the macro LW_EMULATED, and does not exist in a build with no CUDA.
function(leeward_cuda_test name)
  if(LEEWARD_HAS_CUDA)
    leeward_test(${name} LABELS cuda ${ARGN})
    leeward_emulate(${name})
    target_compile_definitions(${name} PRIVATE LW_EMULATED)
    add_dependencies(${name} leeward-server-emulated)
    # Until it is built CTest has a failing test in its place, which needs the label too.
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}_label.cmake)
    file(CONFIGURE OUTPUT ${script}
      CONTENT "set_tests_properties(${name}_NOT_BUILT PROPERTIES LABELS cuda)\n")
    set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
  endif()
endfunction()

# The programs and static libraries of a folder, and of those in it.
function(leeward_targets_in folder result)
  set(found)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "EXECUTABLE|STATIC_LIBRARY")
      list(APPEND found ${target})
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner ${folders})
    leeward_targets_in(${inner} more)
    list(APPEND found ${more})
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()
