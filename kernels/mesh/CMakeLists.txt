leeward_library(leeward_mesh SOURCES weld.cc PUBLIC leeward_graph PRIVATE absl::flat_hash_map)
