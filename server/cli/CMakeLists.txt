add_executable(leeward-server address.cc check.cc console.cc field_export.cc front.cc gpu_commands.cc
  loader.cc logging.cc main.cc offline.cc output_paths.cc probes.cc readings.cc relay.cc report.cc
  series.cc serve.cc surface_commands.cc watch.cc world_picture.cc)
set_source_files_properties(main.cc PROPERTIES COMPILE_DEFINITIONS
  "LW_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(leeward-server PRIVATE
  leeward_assets leeward_crew leeward_layers leeward_metrics leeward_rpc leeward_selftest leeward_storage leeward_surface
  CLI11::CLI11 PNG::PNG nlohmann_json::nlohmann_json spdlog::spdlog)
