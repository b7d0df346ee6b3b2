leeward_library(leeward_liquid SOURCES outflow.cc solver.cc PUBLIC leeward_grid leeward_particles)
leeward_kernels(leeward_liquid kernels.cc)
