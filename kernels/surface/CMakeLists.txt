leeward_library(leeward_wet_texture SOURCES texture.cc PUBLIC leeward_codec)
if(LEEWARD_PROGRAMS)
  leeward_library(leeward_surface SOURCES atlas.cc bake.cc device_graph.cc experiment.cc fragments.cc solver.cc
    PUBLIC leeward_device leeward_mesh leeward_wet_texture PRIVATE absl::inlined_vector)
  leeward_kernels(leeward_surface kernels.cc)
endif()
