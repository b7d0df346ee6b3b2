leeward_library(leeward_grid SOURCES beds.cc frame.cc loads.cc mac_grid.cc poisson.cc
  PUBLIC leeward_device leeward_solids leeward_volume)
leeward_kernels(leeward_grid kernels.cc)
