pkg_check_modules(storage_xxhash REQUIRED IMPORTED_TARGET libxxhash)

leeward_library(leeward_storage SOURCES cache_folder.cc record_file.cc
  PUBLIC absl::statusor PRIVATE absl::str_format PkgConfig::storage_xxhash)
