find_package(yaml-cpp CONFIG REQUIRED)

leeward_library(leeward_world_file SOURCES reading.cc world_file.cc yaml_message.cc
  PUBLIC leeward_math leeward_proto absl::statusor absl::str_format PRIVATE absl::strings yaml-cpp)
