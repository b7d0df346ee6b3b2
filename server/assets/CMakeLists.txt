find_package(nlohmann_json CONFIG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
pkg_check_modules(assets_packages REQUIRED IMPORTED_TARGET GLOBAL libxxhash proj
  tinygltf tinyobjloader_double)

# Debian's libgeotiff has neither a CMake nor a pkg-config file.
find_path(GEOTIFF_INCLUDE_DIR geotiff.h PATH_SUFFIXES geotiff libgeotiff REQUIRED)
find_library(GEOTIFF_LIBRARY geotiff REQUIRED)
add_library(leeward_geotiff INTERFACE)
target_include_directories(leeward_geotiff SYSTEM INTERFACE ${GEOTIFF_INCLUDE_DIR})
target_link_libraries(leeward_geotiff INTERFACE ${GEOTIFF_LIBRARY} TIFF::TIFF)

leeward_library(leeward_assets
  SOURCES ascii_grid.cc georeference.cc geotiff.cc gltf.cc gltf_document.cc heightmap.cc
    mesh_boxes.cc mesh_file.cc nodata.cc obj.cc placed_mesh.cc placement.cc png.cc probe_file.cc procedural.cc raw.cc
    solid_list.cc solid_meshes.cc terrain.cc terrain_change.cc terrain_edits.cc terrain_editor.cc
  PUBLIC leeward_math leeward_store_proto leeward_world_file leeward_solids absl::statusor absl::str_format
  PRIVATE absl::strings leeward_geotiff nlohmann_json::nlohmann_json PkgConfig::assets_packages
    PNG::PNG absl::flat_hash_map)
set_source_files_properties(obj.cc PROPERTIES COMPILE_DEFINITIONS TINYOBJLOADER_USE_DOUBLE)
