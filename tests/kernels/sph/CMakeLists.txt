leeward_test(sph_test LABELS physics SOURCES parts_test.cc sph_test.cc LIBRARIES leeward_gas leeward_liquid leeward_mpm leeward_sph)
