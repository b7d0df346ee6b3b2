leeward_test(cli_parts_test LABELS unit SOURCES cli_parts_test.cc
  LIBRARIES fake_stream leeward_cli_core ZLIB::ZLIB)
