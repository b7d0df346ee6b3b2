leeward_test(ripples_test LABELS unit SOURCES ripples_test.cc LIBRARIES leeward_ripples)
