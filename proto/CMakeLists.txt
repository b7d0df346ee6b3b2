# leeward_proto holds the messages, and leeward_service the gRPC stubs.

set(out ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB protos CONFIGURE_DEPENDS leeward/v1/*.proto)
set(messages)
file(MAKE_DIRECTORY ${out}/leeward/v1)
foreach(proto ${protos})
  get_filename_component(stem ${proto} NAME_WE)
  list(APPEND messages ${out}/leeward/v1/${stem}.pb.cc ${out}/leeward/v1/${stem}.pb.h)
endforeach()
set(stubs ${out}/leeward/v1/service.grpc.pb.cc ${out}/leeward/v1/service.grpc.pb.h)

add_custom_command(OUTPUT ${messages} DEPENDS ${protos}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} ${protos})
add_custom_command(OUTPUT ${stubs} DEPENDS ${protos}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --grpc_out=${out}
    --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
    ${CMAKE_CURRENT_SOURCE_DIR}/leeward/v1/service.proto)

# The library has no reflection on its generated messages, so it reads JSON by these descriptors.
set(descriptors ${out}/leeward/v1/descriptors)
add_custom_command(OUTPUT ${descriptors}.inc BYPRODUCTS ${descriptors}.pb DEPENDS ${protos} embed.cmake
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --include_imports
    --descriptor_set_out=${descriptors}.pb ${CMAKE_CURRENT_SOURCE_DIR}/leeward/v1/deformable.proto
    ${CMAKE_CURRENT_SOURCE_DIR}/leeward/v1/volume.proto ${CMAKE_CURRENT_SOURCE_DIR}/leeward/v1/body.proto
  COMMAND ${CMAKE_COMMAND} -DINPUT=${descriptors}.pb -DOUTPUT=${descriptors}.inc
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

add_library(leeward_proto STATIC ${messages} ${descriptors}.inc)
target_include_directories(leeward_proto SYSTEM PUBLIC ${out})
target_link_libraries(leeward_proto PUBLIC protobuf::libprotobuf)

# Whoever links this also picks a gRPC to link, shared or static.
add_library(leeward_service STATIC ${stubs})
target_link_libraries(leeward_service PUBLIC leeward_proto)
target_include_directories(leeward_service SYSTEM PUBLIC
  $<TARGET_PROPERTY:gRPC::grpc++,INTERFACE_INCLUDE_DIRECTORIES>)

# What servers keep on disk, and say to each other. Clients do not link it.
file(GLOB stores CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} leeward/store/v1/*.proto
  leeward/peer/v1/*.proto)
add_library(leeward_store_proto STATIC EXCLUDE_FROM_ALL)
foreach(store ${stores})
  string(REPLACE .proto .pb stem ${out}/${store})
  add_custom_command(OUTPUT ${stem}.cc ${stem}.h DEPENDS ${stores} ${protos}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out}
      ${CMAKE_CURRENT_SOURCE_DIR}/${store})
  target_sources(leeward_store_proto PRIVATE ${stem}.cc)
endforeach()
target_link_libraries(leeward_store_proto PUBLIC leeward_proto)

foreach(target leeward_proto leeward_service leeward_store_proto)
  target_compile_options(${target} PRIVATE -w)
endforeach()
