# Frames in and samples out. It has no gRPC, so that TSan can test it.
leeward_library(leeward_cache
  SOURCES cache/frame_check.cc cache/graph_sampler.cc cache/sampler.cc cache/server_clock.cc
    cache/site_walls.cc cache/snapshot.cc cache/tile_cells.cc cache/wind_cache.cc
  PUBLIC leeward_codec leeward_projection leeward_proto
  PRIVATE absl::flat_hash_map ZLIB::ZLIB)
# Sampling's loops need -O3 to be vectorised. With no fused arithmetic, its AVX2 copy gives the same
# bits as the plain one.
set_source_files_properties(cache/sampler.cc cache/site_walls.cc PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math;$<$<CONFIG:Release>:-O3>")

leeward_library(leeward_water_cache
  SOURCES water/ocean_textures.cc water/swell_maker.cc water/water_cache.cc water/water_sampler.cc
  PUBLIC leeward_cache leeward_ocean absl::flat_hash_map Threads::Threads)
set_source_files_properties(water/ocean_textures.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

leeward_library(leeward_volume_cache SOURCES volumes/volume_cache.cc volumes/volume_sampler.cc
  PUBLIC leeward_volume leeward_water_cache)

leeward_library(leeward_session SOURCES net/command_log.cc net/detail_request.cc net/session.cc
  PUBLIC leeward_volume_cache)

# Whoever links this also picks a gRPC to link, shared or static.
leeward_library(leeward_client SOURCES net/channel.cc net/client.cc net/credentials.cc
  PUBLIC leeward_session leeward_service)

add_library(leeward_header INTERFACE)
target_include_directories(leeward_header INTERFACE include)

leeward_library(leeward_conversions SOURCES api/requests.cc api/space.cc
  PUBLIC leeward_cache leeward_header)

# libleeward. Engines bring their own TLS library, and some their own gRPC, so ours are linked in
# and hidden. Debian's static Abseil and protobuf cannot go into a shared library.
add_library(leeward_game SHARED api/connection.cc api/handles.cc api/private_messages.cc
  api/sampling.cc api/volumes.cc api/water.cc)
add_library(leeward::leeward ALIAS leeward_game)
set_target_properties(leeward_game PROPERTIES OUTPUT_NAME leeward EXPORT_NAME leeward
  VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_compile_definitions(leeward_game PRIVATE LW_VERSION="${PROJECT_VERSION}")
target_link_libraries(leeward_game PUBLIC $<BUILD_INTERFACE:leeward_header>
  PRIVATE leeward_client leeward_conversions)
foreach(name grpc++ grpc gpr upb address_sorting ssl crypto)
  find_library(LEEWARD_STATIC_${name} lib${name}.a REQUIRED)
  list(APPEND static_grpc ${LEEWARD_STATIC_${name}})
endforeach()
foreach(name grpc++ grpc gpr)
  get_target_property(needs gRPC::${name} INTERFACE_LINK_LIBRARIES)
  list(FILTER needs EXCLUDE REGEX "^(gRPC|OpenSSL)::")
  list(APPEND static_grpc ${needs})
endforeach()
add_library(leeward_static_grpc INTERFACE)
target_link_libraries(leeward_static_grpc INTERFACE ${static_grpc})
target_link_libraries(leeward_game PRIVATE leeward_service leeward_static_grpc)
# gRPC's threads outlive the last client, so the library must stay loaded.
target_link_options(leeward_game PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map
  LINKER:--as-needed,--gc-sections,-z,nodelete $<$<NOT:$<CONFIG:Checked>>:LINKER:-z,defs>)

if(LEEWARD_PROGRAMS)
  add_executable(leeward-game-loop examples/game_loop.c)
  target_link_libraries(leeward-game-loop PRIVATE leeward::leeward)
  add_executable(leeward-client-cost examples/client_cost.c)
  target_link_libraries(leeward-client-cost PRIVATE leeward::leeward m)
  add_executable(leeward-boat examples/boat.c)
  target_link_libraries(leeward-boat PRIVATE leeward::leeward m)

  add_subdirectory(cli)
endif()
