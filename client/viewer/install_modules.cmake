# Runs `npm ci` in the working folder, unless its lock file is already installed. Builds share it.
file(SHA256 package-lock.json wanted)
if(EXISTS node_modules/.installed)
  file(READ node_modules/.installed installed)
endif()
if(NOT wanted STREQUAL "${installed}")
  execute_process(COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund --loglevel=error
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "npm failed. To build without the viewer, configure with -DLEEWARD_VIEWER=OFF")
  endif()
  file(WRITE node_modules/.installed ${wanted})
endif()
