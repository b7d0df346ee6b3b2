leeward_library(leeward_stream
  SOURCES blasts.cc composer.cc detail.cc feeder.cc frame_writer.cc groups.cc interest.cc rations.cc
    shares.cc streamer.cc subscriber.cc tile_cache.cc
  PUBLIC leeward_codec leeward_store_proto absl::flat_hash_map absl::flat_hash_set absl::statusor
    Threads::Threads
  PRIVATE absl::strings absl::str_format)
