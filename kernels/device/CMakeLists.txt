find_package(TBB CONFIG REQUIRED GLOBAL)

leeward_library(leeward_device SOURCES background.cc cpu_device.cc device.cc fft.cc sort.cc strict_device.cc
  PUBLIC leeward_math absl::statusor absl::str_format PRIVATE TBB::tbb)
if(LEEWARD_HAS_CUDA)
  target_sources(leeward_device PRIVATE
    cuda_device.cu cuda_fft.cu cuda_graphs.cu cuda_sort.cu cuda_stream.cu)
  target_link_libraries(leeward_device PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(leeward_device PUBLIC LW_HAS_CUDA)
else()
  target_sources(leeward_device PRIVATE no_cuda.cc)
endif()

target_sources(leeward_device PRIVATE gpu.cc)
if(LEEWARD_HAS_CUDA)
  target_sources(leeward_device PRIVATE cuda_gpu.cu)
else()
  target_sources(leeward_device PRIVATE no_cuda_gpu.cc)
endif()
