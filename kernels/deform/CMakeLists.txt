leeward_library(leeward_skin_codec SOURCES codec.cc PUBLIC leeward_codec)
if(LEEWARD_PROGRAMS)
  leeward_library(leeward_deform
    SOURCES air.cc batch.cc blast.cc colliders.cc exchange.cc lattice.cc obstacles.cc pins.cc sails.cc
      shapes.cc sides.cc solver.cc stored.cc structure.cc tables.cc tear.cc thin_parts.cc
    PUBLIC leeward_device leeward_mesh leeward_skin_codec)
  leeward_kernels(leeward_deform kernels.cc)
endif()
