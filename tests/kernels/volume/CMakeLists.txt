leeward_test(volume_test LABELS unit SOURCES volume_test.cc LIBRARIES leeward_volume absl::strings)
