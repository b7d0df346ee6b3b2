leeward_library(leeward_codec
  SOURCES backlog.cc block.cc census.cc channels.cc flow_codec.cc payload.cc quantiser.cc
    surface_codec.cc terms.cc tile.cc
  PUBLIC leeward_math absl::statusor absl::str_format)
# The loops over cells are plain C++, which GCC vectorises only with these.
target_compile_options(leeward_codec PRIVATE $<$<CONFIG:Release>:-O3> -fno-trapping-math)
