leeward_test(grid_test LABELS unit SOURCES grid_test.cc LIBRARIES leeward_gas leeward_liquid)
leeward_test(pressure_test LABELS physics SOURCES pressure_test.cc LIBRARIES leeward_gas leeward_liquid)
