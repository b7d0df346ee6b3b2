find_package(benchmark CONFIG REQUIRED)

add_executable(leeward-bench)
target_include_directories(leeward-bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(leeward-bench PRIVATE benchmark::benchmark)

target_sources(leeward-bench PRIVATE main.cc)

target_sources(leeward-bench PRIVATE client.cc)
target_link_libraries(leeward-bench PRIVATE fake_stream)
target_sources(leeward-bench PRIVATE ranks_benchmark.cc wind_benchmark.cc world_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_crew leeward_layers)

find_library(ZFP_LIBRARY zfp REQUIRED)
target_sources(leeward-bench PRIVATE codec_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_codec test_scenes ${ZFP_LIBRARY})

target_sources(leeward-bench PRIVATE water_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_ocean_device leeward_river test_water_world
  ${CMAKE_DL_LIBS})

target_sources(leeward-bench PRIVATE particle_benchmark.cc volume_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_gas leeward_liquid leeward_mpm leeward_sph)

target_sources(leeward-bench PRIVATE deform_benchmark.cc surface_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_deform leeward_surface)
