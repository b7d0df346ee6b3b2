leeward_library(leeward_crew SOURCES crew.cc follower.cc launch.cc
  PUBLIC leeward_layers leeward_store_proto PRIVATE absl::cleanup spdlog::spdlog leeward_assets)
if(TARGET leeward_mpi)
  add_dependencies(leeward_crew leeward_mpi)
endif()
