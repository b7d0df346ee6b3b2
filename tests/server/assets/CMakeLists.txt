find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)

leeward_library(test_heightmap_files SOURCES heightmap_files.cc
  PRIVATE absl::str_format PNG::PNG TIFF::TIFF test_support)

# A program of its own, since the GDAL in a reader's process can write nothing.
add_executable(save-hills save_hills.cc)
set_target_properties(save-hills PROPERTIES LEEWARD_UNOPTIMISED ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(save-hills PRIVATE GDAL::GDAL GTest::gmock protobuf::libprotobuf)

leeward_test(assets_test LABELS unit
  SOURCES coast_file_test.cc cover_file_test.cc engine_files_test.cc gltf_test.cc map_files_test.cc
    solid_files_test.cc terrain_test.cc text_files_test.cc
  LIBRARIES leeward_assets test_heightmap_files test_processes absl::strings draco::draco
    meshoptimizer::meshoptimizer OpenEXR::OpenEXR)
add_dependencies(assets_test save-hills)
