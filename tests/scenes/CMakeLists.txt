leeward_library(test_scenes SOURCES streamed_wind.cc nested_tunnel.cc wake_cases.cc wind_tunnel.cc
  PUBLIC leeward_wind)
leeward_library(test_water_world SOURCES water_world.cc PUBLIC leeward_layers leeward_water_cache leeward_world)
