leeward_library(leeward_river SOURCES bed.cc field.cc footprint.cc regrade.cc sea_reach.cc solver.cc
  PUBLIC leeward_sheet leeward_graph leeward_water)
leeward_kernels(leeward_river kernels.cc)
