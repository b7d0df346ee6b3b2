leeward_test(world_test LABELS unit threads SOURCES device_failure_test.cc registry_test.cc
  world_test.cc
  LIBRARIES leeward_world test_processes)
