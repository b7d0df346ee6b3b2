leeward_test(gas_physics_test LABELS physics SOURCES blowers_test.cc gas_test.cc
  LIBRARIES leeward_gas leeward_liquid)
