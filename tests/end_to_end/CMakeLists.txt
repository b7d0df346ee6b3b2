leeward_test(service_test LABELS end_to_end SOURCES service_access_test.cc service_bodies_test.cc service_commands_test.cc
  service_fairness_test.cc service_operations_test.cc service_test.cc
  LIBRARIES test_processes leeward::leeward leeward_codec leeward_service leeward_world
    gRPC::grpc++ absl::strings
    nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(service_test PRIVATE "LW_PROTOC=\"$<TARGET_FILE:protobuf::protoc>\"")
add_dependencies(service_test leeward-server)

leeward_test(edits_test LABELS end_to_end SOURCES kill_walk_test.cc service_edits_test.cc
  LIBRARIES test_processes leeward::leeward leeward_codec leeward_service gRPC::grpc++ absl::strings
    nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(edits_test leeward-cli leeward-server)

leeward_test(simulate_test LABELS end_to_end SOURCES check_test.cc simulate_export_test.cc simulate_series_test.cc
  LIBRARIES test_processes absl::str_format absl::strings nlohmann_json::nlohmann_json)
add_dependencies(simulate_test leeward-server)

leeward_test(cli_test LABELS end_to_end SOURCES cli_body_test.cc cli_test.cc
  LIBRARIES test_processes absl::strings nlohmann_json::nlohmann_json)
add_dependencies(cli_test leeward-cli leeward-server)

leeward_test(library_test LABELS end_to_end SOURCES library_contract_test.cc
  library_deformable_test.cc library_detail_test.cc library_graph_test.cc
  library_recovery_test.cc library_relay_test.cc library_space_test.cc library_volume_test.cc
  library_water_test.cc library_wetness_test.cc library_wind_test.cc
  LIBRARIES test_processes leeward::leeward leeward_codec leeward_service gRPC::grpc++
    absl::str_format absl::strings nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(library_test PRIVATE "LW_LIBRARY=\"$<TARGET_FILE:leeward::leeward>\""
  "LW_C_COMPILER=\"${CMAKE_C_COMPILER}\"" "LW_NM=\"${CMAKE_NM}\""
  "LW_DUNGEON=\"${PROJECT_SOURCE_DIR}/deploy/worlds/dungeon.yaml\"")
add_dependencies(library_test leeward-cli leeward-server leeward-boat leeward-sail
  leeward-game-loop leeward-client-cost)

leeward_test(library_events_test LABELS end_to_end SOURCES library_events_test.cc
  LIBRARIES test_processes leeward::leeward leeward_codec leeward_service gRPC::grpc++
    absl::str_format absl::strings ZLIB::ZLIB)
add_dependencies(library_events_test leeward-server)

leeward_test(library_bodies_test LABELS end_to_end
  SOURCES library_body_test.cc library_sailing_test.cc
  LIBRARIES test_processes leeward::leeward leeward_math absl::str_format absl::strings)
add_dependencies(library_bodies_test leeward-cli leeward-server leeward-watch)
if(TARGET leeward-regatta)
  add_dependencies(library_bodies_test leeward-regatta)
endif()

find_package(PNG REQUIRED)
leeward_test(recording_end_to_end_test LABELS end_to_end SOURCES recording_test.cc
  LIBRARIES test_processes leeward::leeward absl::strings nlohmann_json::nlohmann_json PNG::PNG)
add_dependencies(recording_end_to_end_test leeward-cli leeward-server)

leeward_cuda_test(gpu_calls_test SOURCES gpu_calls_test.cc
  LIBRARIES test_processes absl::str_format absl::strings nlohmann_json::nlohmann_json)
if(TARGET gpu_calls_test)
  add_dependencies(gpu_calls_test leeward-server)
endif()

set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/alone.cmake)
