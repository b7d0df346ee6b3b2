leeward_library(leeward_volume SOURCES black_body.cc cell_syntax.cc codec.cc mesh.cc quantised.cc
  PUBLIC leeward_codec leeward_water)
