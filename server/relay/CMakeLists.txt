leeward_library(leeward_relay
  SOURCES feed_writer.cc mirrored_floor.cc mirrored_sources.cc relay.cc relayed_world.cc upstream.cc
  PUBLIC leeward_rpc
  PRIVATE leeward_layers leeward_service gRPC::grpc++ spdlog::spdlog ZLIB::ZLIB)
