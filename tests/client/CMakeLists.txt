leeward_library(fake_stream SOURCES fake_stream.cc PUBLIC leeward_cache PRIVATE ZLIB::ZLIB)

leeward_test(client_cache_test LABELS unit threads SOURCES events_test.cc jitter_test.cc
  wind_cache_test.cc
  LIBRARIES fake_stream)
leeward_test(client_test LABELS unit SOURCES graph_sampler_test.cc sampler_test.cc session_test.cc
  session_bodies_test.cc space_test.cc
  LIBRARIES fake_stream leeward_conversions leeward_session)

leeward_test(client_access_test LABELS end_to_end
  SOURCES ../end_to_end/cli_access_test.cc ../end_to_end/library_access_test.cc
    ../end_to_end/safe_defaults_test.cc
  LIBRARIES test_processes leeward::leeward absl::strings nlohmann_json::nlohmann_json)
add_dependencies(client_access_test leeward-cli leeward-server)
