if(NOT LEEWARD_HAS_CUDA)
  return()
endif()

add_library(emulator_test_kernels OBJECT EXCLUDE_FROM_ALL instruction_kernels.cu planted_kernels.cu)
target_include_directories(emulator_test_kernels PRIVATE ${PROJECT_SOURCE_DIR})
# They never meet a card, and some use local memory on purpose.
set_target_properties(emulator_test_kernels PROPERTIES CUDA_ARCHITECTURES 75-virtual)
target_compile_options(emulator_test_kernels PRIVATE -lineinfo -Xptxas=--disable-warnings)
# Packed by LZ4, as older toolkits pack everything.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  set_source_files_properties(planted_kernels.cu PROPERTIES COMPILE_OPTIONS --compress-mode=speed)
endif()

leeward_cuda_test(emulator_test SOURCES findings_test.cc instructions_test.cc runtime_test.cc
  LIBRARIES emulator_test_kernels)
leeward_cuda_test(emulated_server_test SOURCES server_test.cc
  LIBRARIES test_processes leeward::leeward leeward_codec leeward_service gRPC::grpc++
    absl::strings nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(emulated_server_test leeward-server)
