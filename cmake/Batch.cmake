# Compiles each target's sources in batches, which halves a build: most of a file's
# time goes on the templates that it shares with the others. Files that declare the same private
# name go in different batches. So if an edit brings a "redefinition", run CMake again.
if(NOT LEEWARD_BATCH OR NOT PROJECT_IS_TOP_LEVEL OR NOT LEEWARD_PROGRAMS)
  return()
endif()

# A superset of the names that FILE declares for itself.
function(leeward_private_names file result)
  file(READ ${file} text)
  string(REGEX REPLACE "[];[]" " " text "${text}")
  set(names)
  foreach(pattern
      "\n(constexpr|const|struct|class|enum|using) [^\n={(]*[ *&:]([A-Za-z0-9_]+) *[={\n]"
      "\n(struct|class) ([A-Za-z0-9_]+)"
      "(, |\n +|const bool )(k[A-Z][A-Za-z0-9]*) = "
      "\n([A-Za-z][^\n(]*[ *&])([A-Z][A-Za-z0-9]*)\\(")
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(TRANSFORM matches REPLACE "${pattern}" "\\2")
    list(APPEND names ${matches})
  endforeach()
  set(${result} ${names} PARENT_SCOPE)
endfunction()

function(leeward_batch_target target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(home ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.cc$")
  foreach(source ${sources})
    get_filename_component(file ${source} ABSOLUTE BASE_DIR ${home})
    get_source_file_property(generated ${file} TARGET_DIRECTORY ${target} GENERATED)
    if(generated OR file MATCHES "^${PROJECT_BINARY_DIR}/")
      continue()
    endif()
    leeward_private_names(${file} names)
    foreach(batch RANGE 99)
      set(others ${names})
      list(REMOVE_ITEM others "" ${names_${batch}})
      list(LENGTH files_${batch} count)
      if("${others}" STREQUAL "${names}" AND count LESS 12)
        list(APPEND names_${batch} ${names})
        list(APPEND files_${batch} ${file})
        set_source_files_properties(${file} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${batch})
        break()
      endif()
    endforeach()
  endforeach()
  # GCC takes an included source for a header.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

leeward_targets_in(${PROJECT_SOURCE_DIR} targets)
foreach(target ${targets})
  leeward_batch_target(${target})
endforeach()
