leeward_library(test_fuzz_targets SOURCES file_targets.cc stream_targets.cc
  body_targets.cc deformable_targets.cc surface_targets.cc volume_targets.cc water_targets.cc
  PUBLIC absl::statusor
  PRIVATE absl::strings leeward_assets leeward_group_caches leeward_surface
    leeward_codec meshoptimizer::meshoptimizer test_heightmap_files ZLIB::ZLIB)

leeward_test(mutation_test LABELS unit SOURCES mutation_test.cc
  LIBRARIES test_fuzz_targets absl::strings)

# Every build compiles the entry points. Only that of tests/fuzz/run has libFuzzer to link them to.
add_library(fuzz_entry OBJECT libfuzzer_entry.cc)
target_link_libraries(fuzz_entry PUBLIC test_fuzz_targets)
if(LEEWARD_SANITIZE MATCHES fuzzer)
  add_executable(leeward-fuzz)
  target_link_libraries(leeward-fuzz PRIVATE fuzz_entry)
  target_link_options(leeward-fuzz PRIVATE -fsanitize=fuzzer)
endif()
