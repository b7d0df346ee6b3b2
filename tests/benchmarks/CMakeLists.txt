find_package(benchmark CONFIG REQUIRED)

add_executable(leeward-bench)
target_include_directories(leeward-bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(leeward-bench PRIVATE benchmark::benchmark)

target_sources(leeward-bench PRIVATE main.cc timing.cc)

leeward_library(bench_kernels PUBLIC leeward_device)
leeward_kernels(bench_kernels empty_kernel.cc)
# Precompiled headers are for one back end.
set_target_properties(bench_kernels PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
target_sources(leeward-bench PRIVATE launch_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE bench_kernels)

target_sources(leeward-bench PRIVATE client.cc)
target_link_libraries(leeward-bench PRIVATE fake_stream)
target_sources(leeward-bench PRIVATE ranks_benchmark.cc wind_benchmark.cc world_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_crew leeward_layers)

find_library(ZFP_LIBRARY zfp REQUIRED)
target_sources(leeward-bench PRIVATE codec_benchmark.cc stream_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_stream test_scenes ${ZFP_LIBRARY})

target_sources(leeward-bench PRIVATE edit_benchmark.cc scene_benchmark.cc water_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_ocean_device leeward_ripples leeward_river
  test_water_world ${CMAKE_DL_LIBS})

target_sources(leeward-bench PRIVATE particle_benchmark.cc volume_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_gas leeward_liquid leeward_mpm leeward_sph)

target_sources(leeward-bench PRIVATE deform_benchmark.cc surface_benchmark.cc)
target_link_libraries(leeward-bench PRIVATE leeward_deform leeward_surface)

# For deploy/gpu-trial. It links no solver and no CUDA, so that it works wherever those do not.
add_executable(leeward-trial-report trial_report.cc)
target_link_libraries(leeward-trial-report PRIVATE absl::str_format nlohmann_json::nlohmann_json)
