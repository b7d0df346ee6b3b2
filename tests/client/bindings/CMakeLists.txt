# They find Mono when they run, and skip themselves without it.
foreach(suite Header Client Recording Components Bodies Package)
  add_test(NAME CSharp.${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/csharp/run ${suite})
  set_tests_properties(CSharp.${suite} PROPERTIES LABELS engines TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER}")
endforeach()
add_custom_target(engines_tests)
add_dependencies(engines_tests leeward_game leeward-cli leeward-server)

set(plugin ${PROJECT_SOURCE_DIR}/client/bindings/unreal/Source/Leeward)
leeward_test(unreal_test LABELS end_to_end SOURCES unreal_test.cc
  LIBRARIES test_processes leeward::leeward)
target_include_directories(unreal_test PRIVATE ${plugin}/Public)
add_dependencies(unreal_test leeward-server)
