leeward_library(leeward_solids SOURCES bounds_tree.cc solid.cc solids.cc triangle_mesh.cc
  PUBLIC leeward_math)
# Two triangles must round their shared vertex alike, or a segment could pass between them.
target_compile_options(leeward_solids PRIVATE -ffp-contract=off)
