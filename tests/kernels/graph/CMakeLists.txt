leeward_test(solids_test LABELS unit SOURCES solids_test.cc static_scene_test.cc
  LIBRARIES leeward_solids)
