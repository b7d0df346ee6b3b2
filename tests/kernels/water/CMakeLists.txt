leeward_test(water_point_test LABELS unit SOURCES water_point_test.cc LIBRARIES leeward_water)
