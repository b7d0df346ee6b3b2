find_package(PNG REQUIRED)

leeward_library(test_heightmap_files SOURCES heightmap_files.cc
  PRIVATE absl::str_format leeward_geotiff PNG::PNG test_support)

leeward_test(assets_test LABELS unit SOURCES solid_files_test.cc terrain_test.cc text_files_test.cc
  LIBRARIES leeward_assets test_heightmap_files absl::strings)
