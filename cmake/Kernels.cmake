# Finds CUDA, and builds each kernel for every back end.

set(LEEWARD_HAS_CUDA OFF)
if(LEEWARD_PROGRAMS AND NOT LEEWARD_CUDA STREQUAL "OFF")
  find_program(LEEWARD_NVCC nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(LEEWARD_NVCC)
    execute_process(COMMAND ${LEEWARD_NVCC} --version OUTPUT_VARIABLE nvcc_version)
    # Before CUDA 12, nvcc has no C++20.
    if(nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(LEEWARD_HAS_CUDA ON)
    endif()
  endif()
  if(LEEWARD_CUDA STREQUAL "ON" AND NOT LEEWARD_HAS_CUDA)
    message(FATAL_ERROR "LEEWARD_CUDA is ON, but no nvcc of CUDA 12 or later was found")
  endif()
endif()
message(STATUS "CUDA back end: ${LEEWARD_HAS_CUDA}")

if(LEEWARD_HAS_CUDA)
  set(CMAKE_CUDA_COMPILER ${LEEWARD_NVCC})
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # Hopper's own code, and PTX that the driver compiles for any other card from Turing on.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
  endif()
  enable_language(CUDA)
  # CMake 3.25.1 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  set(cuda_options --expt-relaxed-constexpr -ftz=true -prec-div=false -prec-sqrt=false
    -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
  if(LEEWARD_WERROR)
    list(APPEND cuda_options -Werror=all-warnings)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
endif()

# leeward_kernels(TARGET FILE [HOST_ONLY]) adds FILE once a back end, with LW_BACKEND set.
function(leeward_kernels target file)
  get_filename_component(stem ${file} NAME_WE)
  set(backends Scalar Lanes4)
  set(processor ${CMAKE_SYSTEM_PROCESSOR})
  if(APPLE AND CMAKE_OSX_ARCHITECTURES)
    set(processor "${CMAKE_OSX_ARCHITECTURES}")
    if(processor MATCHES ";")
      message(FATAL_ERROR "CMAKE_OSX_ARCHITECTURES is ${processor}, but each has its own kernels. "
        "Build one at a time, and join them with lipo")
    endif()
  endif()
  if(processor MATCHES "x86_64|AMD64" AND NOT CMAKE_BUILD_TYPE STREQUAL "Checked")
    list(APPEND backends Lanes8 Lanes16)
  endif()
  if(LEEWARD_HAS_CUDA AND NOT "HOST_ONLY" IN_LIST ARGN)
    list(APPEND backends Cuda)
  endif()
  # Optimised in every build, since flattening needs the inliner. Scheduling with an eye on register
  # pressure saves GCC a quarter of the merge's spills.
  set(options "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Checked>>>:-O2>")
  if(LEEWARD_SANITIZE MATCHES "address")
    # These checks keep every inlined temporary in memory, which makes a kernel 15 times slower to
    # compile. Its views still check their indices, and ASan their memory.
    list(APPEND options -fno-sanitize-address-use-after-scope
      -fno-sanitize=null,pointer-overflow,object-size,alignment,vptr,nonnull-attribute)
  endif()
  set(schedule "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<NOT:$<CONFIG:Checked>>>:-fschedule-insns;-fsched-pressure>")
  set(Lanes4_options ${schedule})
  set(Lanes8_options -mavx2 -mfma ${schedule})
  set(Lanes16_options -mavx512f -mavx512dq -mavx512vl -mfma ${schedule})

  foreach(backend ${backends})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${stem}_${backend}.cc)
    if(backend STREQUAL "Cuda")
      set(source ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cu)
    elseif(backend STREQUAL "Scalar")
      set(source ${file})
    endif()
    if(NOT backend STREQUAL "Scalar")
      file(RELATIVE_PATH include ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
      file(CONFIGURE OUTPUT ${source} CONTENT "#include \"${include}\"\n")
    endif()
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES
      COMPILE_DEFINITIONS LW_BACKEND=k${backend} COMPILE_OPTIONS "${options};${${backend}_options}")
  endforeach()
endfunction()
