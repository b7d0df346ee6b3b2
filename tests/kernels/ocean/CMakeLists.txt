leeward_test(ocean_test LABELS unit SOURCES synthesis_test.cc LIBRARIES leeward_ocean_device)
leeward_test(ocean_physics_test LABELS physics SOURCES sea_test.cc LIBRARIES leeward_ocean)
