# libleeward. Engines bring their own TLS library, and some their own gRPC, so ours are linked in
# and hidden. Debian's static Abseil and protobuf cannot go into a shared library.
add_library(leeward_game SHARED api/private_messages.cc)
add_library(leeward::leeward ALIAS leeward_game)
set_target_properties(leeward_game PROPERTIES OUTPUT_NAME leeward EXPORT_NAME leeward
  VERSION ${PROJECT_VERSION} SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_link_libraries(leeward_game PUBLIC $<BUILD_INTERFACE:leeward_header>
  PRIVATE leeward_api)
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
target_link_libraries(leeward_game PRIVATE leeward_service leeward_static_grpc)
# gRPC's threads outlive the last client, so the library must stay loaded.
target_link_options(leeward_game PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map
  LINKER:--as-needed,--gc-sections,-z,nodelete $<$<NOT:$<CONFIG:Checked>>:LINKER:-z,defs>)
