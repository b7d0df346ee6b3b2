leeward_test(liquid_physics_test LABELS physics SOURCES liquid_test.cc loads_test.cc transfer_test.cc
  LIBRARIES leeward_gas leeward_liquid)
