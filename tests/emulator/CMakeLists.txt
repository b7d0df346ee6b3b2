# The CUDA emulator, and the programs and tests that are linked to it. None is part of `all`.
if(NOT LEEWARD_HAS_CUDA)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc instructions/*.cc machine/*.cc ptx/*.cc runtime/*.cc)
pkg_check_modules(emulator_libraries REQUIRED IMPORTED_TARGET GLOBAL fftw3f liblz4 libzstd)
add_library(cuda_emulator_objects OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(cuda_emulator_objects PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(cuda_emulator_objects SYSTEM PUBLIC ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(cuda_emulator_objects PUBLIC PkgConfig::emulator_libraries TBB::tbb
  absl::str_format absl::strings nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# A lane's arithmetic must be PTX's, and its loops over a warp must be vectorised.
target_compile_options(cuda_emulator_objects PRIVATE
  -O3 -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-trapping-math)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_options(cuda_emulator_objects PRIVATE -march=x86-64-v3)
endif()
set_target_properties(cuda_emulator_objects PROPERTIES UNITY_BUILD ${LEEWARD_BATCH})

# For leeward_emulate.
add_library(cuda_emulator INTERFACE)
target_sources(cuda_emulator INTERFACE $<TARGET_OBJECTS:cuda_emulator_objects>)
target_link_libraries(cuda_emulator INTERFACE cuda_emulator_objects)
target_link_options(cuda_emulator INTERFACE LINKER:--wrap=dlopen)
foreach(function PlanMany SetStream ExecC2C Destroy)
  target_link_options(cuda_emulator INTERFACE LINKER:--export-dynamic-symbol=cufft${function})
endforeach()

# PROGRAM-emulated has the very objects of PROGRAM.
find_package(benchmark CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
foreach(program leeward-server leeward-bench)
  add_executable(${program}-emulated $<TARGET_OBJECTS:${program}>)
  target_link_libraries(${program}-emulated PRIVATE $<TARGET_PROPERTY:${program},LINK_LIBRARIES>)
  set_target_properties(${program}-emulated PROPERTIES LINKER_LANGUAGE CXX
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  leeward_emulate(${program}-emulated)
endforeach()
