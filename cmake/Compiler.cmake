# Language levels, warnings, sanitizers and the compiler cache.

if(MSVC)
  message(FATAL_ERROR "Leeward needs GCC's vector types and options, which ${CMAKE_CXX_COMPILER} "
    "does not take. On Windows, build libleeward with MinGW-w64: see docs/engines.md")
endif()
if(LEEWARD_PROGRAMS AND NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "The server and the tools build on Linux only. "
    "Set LEEWARD_PROGRAMS=OFF to build libleeward for ${CMAKE_SYSTEM_NAME}")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# NDEBUG stays, since Debian's Abseil and protobuf were built with it. LW_CHECKED turns on ours.
# Optimising instrumented code is slow, so only the numerics are.
set(CMAKE_CXX_FLAGS_CHECKED "-O0 -g1 -DNDEBUG -DLW_CHECKED -D_GLIBCXX_ASSERTIONS")
if(NOT PROJECT_IS_TOP_LEVEL)
  # The same holds inside a game's debug build, which still has to sample and decode at speed.
  add_compile_options(-O2 -DNDEBUG)
endif()

find_program(CCACHE ccache)
if(CCACHE AND PROJECT_IS_TOP_LEVEL AND CMAKE_HOST_UNIX)
  foreach(language C CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  endforeach()
endif()

set(warnings -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi)
if(LEEWARD_WERROR)
  list(APPEND warnings -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings};-fno-math-errno>")

if(WIN32)
  # gRPC's headers include windows.h.
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC aligns a Windows stack to only 16 bytes, yet spills AVX registers with moves that fault
    # unless it is aligned to 32. This has the assembler, from binutils 2.38 on, relax them.
    add_compile_options(-Wa,-muse-unaligned-vector-move)
  endif()
endif()

if(LEEWARD_SANITIZE)
  add_compile_options(-fsanitize=${LEEWARD_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${LEEWARD_SANITIZE})
endif()
if(LEEWARD_SANITIZE MATCHES "address")
  # These take a quarter of the build, and ASan catches a bad pointer when it is used.
  add_compile_options(-fno-sanitize=null,pointer-overflow,object-size,vptr,nonnull-attribute)
endif()
