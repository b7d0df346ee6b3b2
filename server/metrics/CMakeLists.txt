find_package(prometheus-cpp CONFIG REQUIRED)
find_library(LEEWARD_CIVETWEB civetweb REQUIRED)
leeward_library(leeward_metrics SOURCES metrics_server.cc scrape.cc
  PUBLIC leeward_relay leeward_rpc PRIVATE prometheus-cpp::core ${LEEWARD_CIVETWEB})
set_source_files_properties(scrape.cc PROPERTIES COMPILE_DEFINITIONS
  "LW_VERSION=\"${PROJECT_VERSION}\"")
