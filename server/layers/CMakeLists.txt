leeward_library(leeward_layers
  SOURCES create_layers.cc wind/bake_cache.cc wind/bake_file.cc wind/cell_choice.cc
    wind/controls.cc wind/detail_driver.cc wind/features.cc wind/graph_settings.cc wind/pushes.cc
    wind/settings.cc wind/snapshot.cc wind/tiles.cc wind/wind_layer.cc
  PUBLIC leeward_assets leeward_proto leeward_wind PRIVATE leeward_codec leeward_storage leeward_store_proto)
