leeward_test(gas_physics_test LABELS physics SOURCES gas_test.cc LIBRARIES leeward_gas leeward_liquid)
