include(GNUInstallDirs)
find_package(draco CONFIG REQUIRED GLOBAL)
find_package(meshoptimizer CONFIG REQUIRED GLOBAL)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenEXR 3.1 CONFIG REQUIRED GLOBAL)
find_package(PNG REQUIRED GLOBAL)
pkg_check_modules(assets_packages REQUIRED IMPORTED_TARGET GLOBAL libxxhash tinygltf
  tinyobjloader_double)
# Debian's libcsv has neither a CMake nor a pkg-config file.
find_library(CSV_LIBRARY csv REQUIRED)

add_subdirectory(gdal)

leeward_library(leeward_assets
  SOURCES ascii_grid.cc coast.cc cover.cc cover_classes.cc exr.cc gltf.cc gltf_accessor.cc gltf_compression.cc
    gltf_document.cc heightmap.cc mesh_boxes.cc mesh_file.cc module.cc nodata.cc obj.cc
    placed_mesh.cc placement.cc png.cc probe_file.cc procedural.cc raster_file.cc raw.cc
    solid_list.cc solid_meshes.cc terrain.cc terrain_change.cc terrain_edits.cc terrain_editor.cc
    tiles.cc
  PUBLIC leeward_math leeward_store_proto leeward_world_file leeward_solids absl::statusor absl::str_format
  PRIVATE absl::flat_hash_map absl::strings draco::draco meshoptimizer::meshoptimizer
    nlohmann_json::nlohmann_json OpenEXR::OpenEXR OpenEXR::OpenEXRCore PkgConfig::assets_packages
    PNG::PNG ${CSV_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_definitions(leeward_assets PRIVATE "LW_LIBRARY_FOLDER=\"${CMAKE_INSTALL_LIBDIR}\"")
set_source_files_properties(obj.cc PROPERTIES COMPILE_DEFINITIONS TINYOBJLOADER_USE_DOUBLE)
add_dependencies(leeward_assets leeward_gdal)
