leeward_test(mpm_test LABELS physics SOURCES mpm_test.cc LIBRARIES leeward_gas leeward_liquid leeward_mpm leeward_sph)
