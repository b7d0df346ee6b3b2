leeward_library(leeward_ripples SOURCES solver.cc turns.cc PUBLIC leeward_sheet leeward_water)
leeward_kernels(leeward_ripples kernels.cc)
