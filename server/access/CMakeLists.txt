pkg_check_modules(access_crypto REQUIRED IMPORTED_TARGET libcrypto)
leeward_library(leeward_access SOURCES caller.cc gate.cc keys.cc signature.cc token.cc
  PUBLIC absl::statusor leeward_proto
  PRIVATE absl::strings absl::str_format nlohmann_json::nlohmann_json PkgConfig::access_crypto
    spdlog::spdlog)
