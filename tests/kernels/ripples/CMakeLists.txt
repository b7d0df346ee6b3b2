leeward_test(ripples_test LABELS physics SOURCES ripples_test.cc LIBRARIES leeward_ripples)
