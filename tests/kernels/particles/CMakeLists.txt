leeward_test(particles_test LABELS physics SOURCES colliders_test.cc forces_test.cc
  LIBRARIES leeward_gas leeward_liquid leeward_mpm leeward_sph)
