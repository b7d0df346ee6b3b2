# libleeward. Engines bring their own TLS library, and some their own gRPC, so ours are linked in
# and hidden.
add_library(leeward_game SHARED)
add_library(leeward::leeward ALIAS leeward_game)
set_target_properties(leeward_game PROPERTIES OUTPUT_NAME leeward EXPORT_NAME leeward
  VERSION ${PROJECT_VERSION} SOVERSION 1)
target_link_libraries(leeward_game PUBLIC $<BUILD_INTERFACE:leeward_header>
  PRIVATE leeward_api leeward_service)

get_target_property(grpc_type gRPC::grpc++ TYPE)
if(WIN32 OR APPLE OR grpc_type STREQUAL "STATIC_LIBRARY")
  # vcpkg's libraries are all static, so protobuf's registry is the library's own.
  target_link_libraries(leeward_game PRIVATE gRPC::grpc++ OpenSSL::SSL)
else()
  # Debian's static Abseil and protobuf cannot go into a shared library.
  target_sources(leeward_game PRIVATE api/private_messages.cc)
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
  target_link_libraries(leeward_game PRIVATE leeward_static_grpc)
endif()

if(WIN32)
  # The names that engines look for. MinGW's runtime goes inside, and LW_API picks the exports.
  set_target_properties(leeward_game PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
  target_link_options(leeward_game PRIVATE -static LINKER:--gc-sections)
elseif(APPLE)
  target_link_options(leeward_game PRIVATE LINKER:-exported_symbol,_lw_* LINKER:-dead_strip)
else()
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
  set_target_properties(leeward_game PROPERTIES LINK_DEPENDS ${exports})
  # gRPC's threads outlive the last client, so the library must stay loaded.
  target_link_options(leeward_game PRIVATE LINKER:--version-script=${exports}
    LINKER:--as-needed,--gc-sections,-z,nodelete $<$<NOT:$<CONFIG:Checked>>:LINKER:-z,defs>)
endif()
