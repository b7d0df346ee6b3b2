# A module that the server loads for its first map, so that nothing else needs GDAL.
find_package(GDAL 3.6 REQUIRED GLOBAL)
pkg_check_modules(proj REQUIRED IMPORTED_TARGET proj)
# Debian's libgeotiff has neither a CMake nor a pkg-config file.
find_path(GEOTIFF_INCLUDE_DIR geotiff.h PATH_SUFFIXES geotiff libgeotiff REQUIRED)
find_library(GEOTIFF_LIBRARY geotiff REQUIRED)

add_library(leeward_gdal MODULE grid.cc module.cc proj_context.cc sandbox.cc source.cc)
set_target_properties(leeward_gdal PROPERTIES UNITY_BUILD ON)
# For its loops over samples.
target_compile_options(leeward_gdal PRIVATE -ftree-vectorize)
target_include_directories(leeward_gdal PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(leeward_gdal SYSTEM PRIVATE ${GEOTIFF_INCLUDE_DIR})
target_link_libraries(leeward_gdal PRIVATE GDAL::GDAL PkgConfig::proj ${GEOTIFF_LIBRARY} ${CMAKE_DL_LIBS}
  absl::statusor absl::str_format absl::strings)
