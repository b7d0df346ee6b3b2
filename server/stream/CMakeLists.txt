leeward_library(leeward_stream
  SOURCES composer.cc detail.cc feeder.cc frame_writer.cc groups.cc interest.cc streamer.cc
    subscriber.cc tile_cache.cc
  PUBLIC leeward_codec leeward_store_proto absl::statusor Threads::Threads
  PRIVATE absl::strings absl::str_format)
