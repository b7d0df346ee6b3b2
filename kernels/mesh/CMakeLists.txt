leeward_library(leeward_mesh SOURCES back_faces.cc weld.cc PUBLIC leeward_graph PRIVATE absl::flat_hash_map)
