include(GNUInstallDirs)
leeward_library(leeward_crew SOURCES crew.cc follower.cc launch.cc
  PUBLIC leeward_layers leeward_store_proto PRIVATE absl::cleanup spdlog::spdlog ${CMAKE_DL_LIBS})
target_compile_definitions(leeward_crew PRIVATE "LW_LIBRARY_FOLDER=\"${CMAKE_INSTALL_LIBDIR}\"")
if(TARGET leeward_mpi)
  add_dependencies(leeward_crew leeward_mpi)
endif()
