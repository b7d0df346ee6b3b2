leeward_library(leeward_gas SOURCES solver.cc PUBLIC leeward_grid leeward_wind)
leeward_kernels(leeward_gas kernels.cc)
