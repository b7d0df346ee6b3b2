leeward_library(leeward_particles SOURCES fluid.cc loads.cc picture.cc scenery_bricks.cc seeds.cc
  store.cc
  PUBLIC leeward_grid)
leeward_kernels(leeward_particles kernels.cc)
