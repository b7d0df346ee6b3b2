leeward_library(test_scenes SOURCES gusty_town.cc nested_tunnel.cc wind_tunnel.cc PUBLIC leeward_wind)
