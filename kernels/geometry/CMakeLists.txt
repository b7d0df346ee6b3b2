leeward_library(leeward_solids SOURCES bounds_tree.cc land_cover.cc scene_distances.cc solid.cc solids.cc
  static_scene.cc surface_finder.cc triangle_mesh.cc
  PUBLIC leeward_math)
# Two triangles must round their shared vertex alike, or a segment could pass between them.
target_compile_options(leeward_solids PRIVATE -ffp-contract=off)
