# The page is bundled into the `leeward` program. Without Node, `leeward view` says that it has none.
option(LEEWARD_VIEWER "Bundle the viewer's page, if npm is found" ON)
if(LEEWARD_VIEWER)
  find_program(LEEWARD_NPM npm)
endif()

set(page_files "")
if(LEEWARD_VIEWER AND LEEWARD_NPM)
  set(modules ${PROJECT_SOURCE_DIR}/node_modules)
  add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/modules.stamp
    COMMAND ${CMAKE_COMMAND} -DNPM=${LEEWARD_NPM} -P ${CMAKE_CURRENT_SOURCE_DIR}/install_modules.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${CMAKE_CURRENT_BINARY_DIR}/modules.stamp
    DEPENDS ${PROJECT_SOURCE_DIR}/package-lock.json
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Installing the viewer's packages")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS page/*.ts page/*.glsl ../shaders/*.glsl)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/viewer.js)
  add_custom_command(OUTPUT ${script}
    COMMAND ${modules}/.bin/esbuild page/main.ts --bundle --minify --format=esm --target=es2022
      --loader:.glsl=text --log-level=warning --outfile=${script}
    DEPENDS ${sources} ${CMAKE_CURRENT_BINARY_DIR}/modules.stamp
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMENT "Bundling the viewer")
  set(page_files ${CMAKE_CURRENT_SOURCE_DIR}/page/index.html
    ${CMAKE_CURRENT_SOURCE_DIR}/page/viewer.css ${script})
  include(GNUInstallDirs)
  install(FILES ${modules}/three/LICENSE TYPE DOC RENAME three.js-licence.txt COMPONENT programs)
else()
  message(STATUS "The viewer is left out. It needs npm, and LEEWARD_VIEWER")
endif()

add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/page.cc
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page_files}" -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/page.cc
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page_files} embed.cmake VERBATIM)

find_library(LEEWARD_CIVETWEB civetweb REQUIRED)
leeward_library(leeward_viewer
  SOURCES host/boats.cc host/body_feeds.cc host/control.cc host/deformable_feeds.cc
    host/http_server.cc host/reply.cc host/surface_feeds.cc host/volume_feeds.cc host/water_feeds.cc
    host/wind_feeds.cc ${CMAKE_CURRENT_BINARY_DIR}/page.cc
  PUBLIC leeward_api nlohmann_json::nlohmann_json PRIVATE ${LEEWARD_CIVETWEB})
