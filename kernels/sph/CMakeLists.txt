leeward_library(leeward_sph SOURCES cloths.cc solver.cc PUBLIC leeward_particles)
leeward_kernels(leeward_sph kernels.cc)
