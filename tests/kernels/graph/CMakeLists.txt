leeward_test(solids_test LABELS unit SOURCES solids_test.cc LIBRARIES leeward_solids)
