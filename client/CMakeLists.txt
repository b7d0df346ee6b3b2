# Frames in and samples out. It has no gRPC, so that TSan can test it.
leeward_library(leeward_cache
  SOURCES cache/blasts.cc cache/carry.cc cache/frame_check.cc cache/gameplay_regions.cc
    cache/graph_sampler.cc cache/jitter.cc cache/sampler.cc cache/server_clock.cc
    cache/site_walls.cc cache/snapshot.cc cache/tile_cells.cc cache/wind_cache.cc
  PUBLIC leeward_codec leeward_projection leeward_proto absl::flat_hash_map
  PRIVATE ZLIB::ZLIB)
# Sampling's loops need -O3 to be vectorised. With no fused arithmetic, its AVX2 copy gives the same
# bits as the plain one.
set_source_files_properties(cache/blasts.cc cache/sampler.cc cache/site_walls.cc PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math;$<$<CONFIG:Release>:-O3>")

leeward_library(leeward_water_cache
  SOURCES water/ocean_textures.cc water/swell_maker.cc water/water_cache.cc water/water_sampler.cc
  PUBLIC leeward_cache leeward_ocean absl::flat_hash_map Threads::Threads)
set_source_files_properties(water/ocean_textures.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

# The layers whose things are sent whole.
leeward_library(leeward_group_caches
  SOURCES bodies/body_cache.cc bodies/body_form.cc bodies/client_media.cc bodies/own_bodies.cc
    deformables/deformable_cache.cc volumes/volume_cache.cc volumes/volume_sampler.cc
    wetness/wet_cache.cc
  PUBLIC leeward_bodies leeward_skin_codec leeward_volume leeward_water_cache leeward_wet_texture)

leeward_library(leeward_session SOURCES net/body_outbox.cc net/command_log.cc net/detail_request.cc
    net/session.cc net/subject.cc recording/file.cc recording/playback.cc
  PUBLIC leeward_group_caches PRIVATE ZLIB::ZLIB)

# Whoever links this also picks a gRPC to link, shared or static.
leeward_library(leeward_client SOURCES net/channel.cc net/client.cc net/credentials.cc
  PUBLIC leeward_session leeward_service)

add_library(leeward_header INTERFACE)
target_include_directories(leeward_header INTERFACE include)

leeward_library(leeward_conversions SOURCES api/definitions.cc api/description.cc api/edits.cc api/parts.cc
    api/requests.cc api/space.cc
  PUBLIC leeward_group_caches leeward_header)

# The C functions, which the viewer calls too.
add_library(leeward_api OBJECT api/connection.cc api/handles.cc api/playback.cc api/sampling.cc
  api/bodies.cc api/deformables.cc api/volumes.cc api/water.cc api/wetness.cc)
target_compile_definitions(leeward_api PRIVATE LW_BUILDING_LIBRARY LW_VERSION="${PROJECT_VERSION}")
target_link_libraries(leeward_api PUBLIC leeward_client leeward_conversions)

include(${PROJECT_SOURCE_DIR}/cmake/GameLibrary.cmake)

if(LEEWARD_PROGRAMS)
  add_executable(leeward-game-loop examples/game_loop.c)
  target_link_libraries(leeward-game-loop PRIVATE leeward::leeward)
  add_executable(leeward-client-cost examples/client_cost.c)
  target_link_libraries(leeward-client-cost PRIVATE leeward::leeward m)
  add_executable(leeward-boat examples/boat.c)
  target_link_libraries(leeward-boat PRIVATE leeward::leeward m)
  add_executable(leeward-sail examples/sail.c)
  target_link_libraries(leeward-sail PRIVATE leeward::leeward m)
  add_executable(leeward-watch examples/watch.c)
  target_link_libraries(leeward-watch PRIVATE leeward::leeward m)
  # Nothing else needs Bullet, and this is in no package.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(bullet QUIET IMPORTED_TARGET bullet)
  if(bullet_FOUND)
    add_executable(leeward-regatta examples/regatta.cc)
    target_link_libraries(leeward-regatta PRIVATE leeward::leeward PkgConfig::bullet)
  endif()

  add_subdirectory(viewer)
  add_subdirectory(cli)
endif()
