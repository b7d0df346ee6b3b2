# For scripts/check-mingw.sh: lets a compiler for Windows use the headers of Debian's packages.

# The rest of /usr/include is Linux's C library, which must stay out of sight.
list(APPEND CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)
set(borrowed ${CMAKE_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${borrowed})
foreach(name absl google grpc grpcpp openssl zconf.h zlib.h)
  file(CREATE_LINK /usr/include/${name} ${borrowed}/${name} SYMBOLIC)
endforeach()
# OpenSSL keeps its configuration apart.
file(MAKE_DIRECTORY ${borrowed}/configured)
file(CREATE_LINK /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/openssl ${borrowed}/configured/openssl
  SYMBOLIC)
include_directories(SYSTEM ${borrowed} ${borrowed}/configured)

# CMake wants an import library for each of them, though nothing is linked.
function(leeward_name_import_libraries)
  get_directory_property(targets IMPORTED_TARGETS)
  set_property(TARGET ${targets} PROPERTY IMPORTED_IMPLIB /dev/null)
endfunction()
cmake_language(DEFER CALL leeward_name_import_libraries)

# Nothing is linked or run, so only the files that ask for it are optimised.
add_compile_options(-O0)
