leeward_library(test_wind_world SOURCES wind_world.cc PUBLIC leeward_layers test_support)

leeward_test(wind_layer_test LABELS unit SOURCES bake_cache_test.cc card_tiles_test.cc detail_test.cc
  snapshot_test.cc wind_layer_test.cc LIBRARIES test_wind_world leeward_world)
leeward_test(wind_terrain_test LABELS physics SOURCES wind_terrain_test.cc world_features_test.cc
  LIBRARIES test_wind_world)
leeward_test(butte_levels_test LABELS long SOURCES butte_levels_test.cc LIBRARIES test_wind_world)

leeward_test(water_layer_test LABELS unit SOURCES water_layer_test.cc LIBRARIES test_water_world)
leeward_test(wind_world_test LABELS physics SOURCES cover_test.cc door_test.cc lakes_test.cc LIBRARIES test_water_world)
leeward_test(water_world_test LABELS physics SOURCES river_balance_test.cc water_world_test.cc
  LIBRARIES test_water_world)
leeward_test(coast_world_test LABELS physics SOURCES coast_test.cc sea_level_test.cc
  LIBRARIES test_water_world)
leeward_test(volume_layer_test LABELS unit SOURCES mirror_test.cc particle_layer_test.cc volume_layer_test.cc
  LIBRARIES test_water_world)
leeward_test(edit_test LABELS unit SOURCES edit_test.cc keeping_test.cc LIBRARIES test_water_world)
leeward_test(runoff_test LABELS physics SOURCES runoff_test.cc LIBRARIES test_water_world)
leeward_test(scene_test LABELS unit SOURCES scene_test.cc LIBRARIES test_water_world)
leeward_test(body_world_test LABELS physics SOURCES body_world_test.cc LIBRARIES test_water_world)
leeward_test(volumes_in_wind_test LABELS physics SOURCES volumes_in_wind_test.cc
  LIBRARIES test_water_world)
leeward_test(wetness_layer_test LABELS unit SOURCES wetness_layer_test.cc LIBRARIES test_water_world)
leeward_test(deformable_layer_test LABELS unit SOURCES deformable_layer_test.cc rider_test.cc
  LIBRARIES test_water_world)
leeward_test(sail_world_test LABELS physics SOURCES sail_world_test.cc LIBRARIES test_water_world)
leeward_cuda_test(cuda_tiles_test SOURCES card_tiles_test.cc LIBRARIES test_wind_world)
