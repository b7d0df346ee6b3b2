leeward_test(stream_test LABELS unit threads SOURCES feeder_test.cc levels_test.cc sharing_test.cc
  streamer_test.cc
  LIBRARIES leeward_stream)
