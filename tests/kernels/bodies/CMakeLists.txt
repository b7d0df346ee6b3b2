leeward_test(bodies_test LABELS unit SOURCES bodies_test.cc hull_test.cc LIBRARIES leeward_bodies)
