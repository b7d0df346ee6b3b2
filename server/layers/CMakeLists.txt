# What a world needs of layers, with no solver.
leeward_library(leeward_layer_base SOURCES ground.cc preparation.cc saving/layer_snapshot.cc together.cc
  PUBLIC leeward_assets leeward_scene)

# Each layer has a folder.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(REMOVE_ITEM sources saving/layer_snapshot.cc)
leeward_library(leeward_layers SOURCES table.cc match.cc ${sources}
  PUBLIC leeward_assets leeward_layer_base leeward_proto leeward_wind
  PRIVATE leeward_coast leeward_codec leeward_gas leeward_liquid leeward_ocean_device leeward_ripples leeward_river leeward_storage
    leeward_deform leeward_mpm leeward_sph leeward_surface)
