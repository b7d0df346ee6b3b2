pkg_check_modules(test_crypto REQUIRED IMPORTED_TARGET libcrypto)
leeward_test(access_test LABELS unit SOURCES gate_test.cc LIBRARIES leeward_access test_processes
  PkgConfig::test_crypto)
