pkg_check_modules(cairo REQUIRED IMPORTED_TARGET cairo)
pkg_check_modules(cli_jwt REQUIRED IMPORTED_TARGET libjwt)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PNG REQUIRED)

# The parts that need no server, so that unit tests can reach them.
leeward_library(leeward_cli_core
  SOURCES distribution.cc flow_files.cc greedy_stream.cc map_background.cc map_picture.cc
    map_solids.cc onlooker.cc player.cc streamlines.cc
  PUBLIC leeward_water_cache PRIVATE PkgConfig::cairo PNG::PNG)

add_executable(leeward-cli
  admin.cc admin_arguments.cc arguments.cc body_commands.cc common_arguments.cc
  deformable_commands.cc edit_arguments.cc export.cc files.cc greedy_calls.cc inject_arguments.cc inspect.cc
  load.cc load_report.cc
  plot.cc process_probes.cc record.cc recording_arguments.cc service.cc signer.cc surface_commands.cc
  swarm.cc view.cc volume_arguments.cc volume_commands.cc water_arguments.cc water_commands.cc worlds.cc)
set_target_properties(leeward-cli PROPERTIES OUTPUT_NAME leeward)
target_compile_definitions(leeward-cli PRIVATE LW_VERSION="${PROJECT_VERSION}")
target_link_libraries(leeward-cli PRIVATE
  leeward_cli_core leeward_viewer leeward_world_file gRPC::grpc++ CLI11::CLI11
  nlohmann_json::nlohmann_json CURL::libcurl OpenSSL::Crypto PkgConfig::cli_jwt)
