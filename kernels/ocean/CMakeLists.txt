# The client links this, so it has no device and no CUDA.
leeward_library(leeward_ocean SOURCES host_synthesis.cc sea.cc shore.cc spectrum.cc swell.cc waves.cc
  PUBLIC leeward_water absl::function_ref absl::statusor absl::str_format)
leeward_kernels(leeward_ocean host_pass.cc HOST_ONLY)
set_source_files_properties(swell.cc PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")

if(LEEWARD_PROGRAMS)
  leeward_library(leeward_coast SOURCES coast.cc refraction.cc PUBLIC leeward_ocean)
  leeward_library(leeward_ocean_device SOURCES device_synthesis.cc PUBLIC leeward_ocean leeward_device)
  leeward_kernels(leeward_ocean_device kernels.cc)
endif()
