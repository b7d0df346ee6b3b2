leeward_test(world_test LABELS unit threads SOURCES command_shares_test.cc device_failure_test.cc
  registry_test.cc sample_queue_test.cc slow_commands_test.cc world_test.cc
  LIBRARIES leeward_world test_processes)
