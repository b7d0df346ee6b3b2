leeward_test(river_test LABELS unit SOURCES river_test.cc LIBRARIES leeward_river)
leeward_test(river_physics_test LABELS physics SOURCES hydraulics_test.cc LIBRARIES leeward_river)
