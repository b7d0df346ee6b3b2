# These need Chromium, glslang and Node 20, which `.ci/run viewer` installs.
add_executable(shader_cases shader_cases.cc)
set_target_properties(shader_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(shader_cases PRIVATE leeward::leeward nlohmann_json::nlohmann_json)

foreach(name host page shaders)
  add_test(NAME Viewer.${name} COMMAND node --test-reporter=spec ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js)
  set_tests_properties(Viewer.${name} PROPERTIES LABELS browser TIMEOUT 900 RUN_SERIAL ON
    ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
