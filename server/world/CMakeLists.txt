# It knows layers only by their header, so its tests need no solver.
leeward_library(leeward_world
  SOURCES asset_folder.cc checkpoint_folder.cc command_log.cc command_queue.cc cores.cc keeper.cc
    memory.cc monitor.cc registry.cc simulation.cc snapshot.cc world.cc
  PUBLIC absl::cleanup leeward_layer_base leeward_store_proto leeward_stream
  PRIVATE leeward_assets absl::strings absl::str_format leeward_storage spdlog::spdlog ZLIB::ZLIB)
