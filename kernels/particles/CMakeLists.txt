leeward_library(leeward_particles SOURCES clearance.cc distance_bricks.cc fluid.cc loads.cc seeds.cc
  splat.cc store.cc
  PUBLIC leeward_grid)
leeward_kernels(leeward_particles kernels.cc)
