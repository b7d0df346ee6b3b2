leeward_test(codec_test LABELS unit SOURCES flow_codec_test.cc stored_bytes_test.cc surface_codec_test.cc
  LIBRARIES leeward_codec absl::strings)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME ReferenceDecoder
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/reference_decoder_test.py)
set_tests_properties(ReferenceDecoder PROPERTIES LABELS unit TIMEOUT 600)

add_executable(fit_chances fit_chances.cc)
set_target_properties(fit_chances PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(fit_chances PRIVATE leeward_codec leeward_wind)
