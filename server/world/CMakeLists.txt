# It knows layers only by their header, so its tests need no solver.
leeward_library(leeward_world
  SOURCES answer_memory.cc asset_folder.cc checkpoint_folder.cc command_log.cc command_queue.cc
    cores.cc keeper.cc memory.cc monitor.cc registry.cc registry_update.cc resume.cc sample_queue.cc simulation.cc snapshot.cc
    time_shares.cc update.cc workshop.cc world.cc
  PUBLIC absl::cleanup absl::flat_hash_map leeward_layer_base leeward_store_proto leeward_stream
  PRIVATE leeward_device absl::strings absl::str_format leeward_storage spdlog::spdlog ZLIB::ZLIB)
