leeward_library(leeward_particles SOURCES store.cc PUBLIC leeward_device)
leeward_kernels(leeward_particles kernels.cc)
