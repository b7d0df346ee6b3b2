# What `cmake --install` and the .deb hold. The components are `library`, `programs`, `gdal` and, only when
# asked for, `mpi`, `benchmarks` and `gpu-trial`, which is the rest of that archive beside its programs.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/leeward)
install(TARGETS leeward_game EXPORT leeward
  LIBRARY COMPONENT library RUNTIME COMPONENT library ARCHIVE COMPONENT library
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY client/include/ TYPE INCLUDE COMPONENT library)
install(DIRECTORY client/shaders DESTINATION ${CMAKE_INSTALL_DATADIR}/leeward COMPONENT library)
# libleeward's interface names no other library, so its exported target is the whole config file.
install(EXPORT leeward FILE leewardConfig.cmake NAMESPACE leeward:: DESTINATION ${config_dir}
  COMPONENT library)
write_basic_package_version_file(leewardConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/leewardConfigVersion.cmake DESTINATION ${config_dir}
  COMPONENT library)

if(NOT LEEWARD_PROGRAMS)
  return()
endif()

set(data_dir ${CMAKE_INSTALL_DATADIR}/leeward)
install(TARGETS leeward-server leeward-cli COMPONENT programs)
install(TARGETS leeward_gdal LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT gdal)
# With it the programs would depend on Open MPI, so it is only installed when asked for.
if(TARGET leeward_mpi)
  install(TARGETS leeward_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi EXCLUDE_FROM_ALL)
endif()
install(DIRECTORY proto/leeward DESTINATION ${data_dir}/proto COMPONENT programs)
install(DIRECTORY deploy/worlds DESTINATION ${data_dir} COMPONENT programs)
install(FILES deploy/prometheus/alerts.yaml deploy/grafana/dashboards/leeward.json
  DESTINATION ${data_dir}/monitoring COMPONENT programs)
install(FILES README.md TYPE DOC COMPONENT programs)
install(DIRECTORY docs TYPE DOC COMPONENT programs)
# The manual links to these.
install(DIRECTORY client/examples client/include client/shaders DESTINATION ${CMAKE_INSTALL_DOCDIR}/client
  COMPONENT programs PATTERN __pycache__ EXCLUDE)
if(LEEWARD_TESTS)
  install(TARGETS leeward-bench COMPONENT benchmarks EXCLUDE_FROM_ALL)
  set(trial COMPONENT gpu-trial EXCLUDE_FROM_ALL)
  install(PROGRAMS deploy/gpu-trial/gpu-trial DESTINATION . ${trial})
  install(FILES docs/gpu-trial.md DESTINATION . ${trial})
  install(FILES deploy/gpu-trial/hills.yaml deploy/gpu-trial/small.yaml deploy/worlds/demo.yaml
    deploy/worlds/cottage.obj DESTINATION worlds ${trial})
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_PACKAGE_CONTACT "Leeward's maintainers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION games)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The server, the leeward program, and libleeward with its headers.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  # What the linked libraries do not show: the font of maps, and the roots that TLS clients trust.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, fonts-dejavu-core")
  include(CPack)
endif()
