leeward_library(leeward_mpm SOURCES layout.cc solver.cc PUBLIC leeward_particles)
leeward_kernels(leeward_mpm kernels.cc)
