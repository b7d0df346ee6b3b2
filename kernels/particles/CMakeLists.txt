leeward_library(leeward_particles SOURCES fluid.cc loads.cc splat.cc distance_bricks.cc seeds.cc
  store.cc
  PUBLIC leeward_grid)
leeward_kernels(leeward_particles kernels.cc)
