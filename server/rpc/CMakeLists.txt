pkg_check_modules(rpc_ssl REQUIRED IMPORTED_TARGET openssl)
leeward_library(leeward_rpc
  SOURCES entry.cc geometry.cc listener.cc local_host.cc play_session.cc play_stream.cc rpc_server.cc
    tls.cc unary_calls.cc
  PUBLIC leeward_access leeward_world
  PRIVATE leeward_layers leeward_service gRPC::grpc++ gRPC::grpc++_reflection spdlog::spdlog
    absl::synchronization PkgConfig::rpc_ssl ZLIB::ZLIB)
