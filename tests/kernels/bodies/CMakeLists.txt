leeward_test(bodies_test LABELS unit SOURCES bodies_test.cc LIBRARIES leeward_bodies)
