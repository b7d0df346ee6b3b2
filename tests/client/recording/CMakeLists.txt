leeward_test(recording_test LABELS unit threads SOURCES recording_test.cc
  LIBRARIES fake_stream leeward_session)
