leeward_library(test_kernels PUBLIC leeward_device)
leeward_kernels(test_kernels test_kernels.cc)
# Precompiled headers are for one back end.
set_target_properties(test_kernels PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

leeward_test(device_test LABELS unit SOURCES device_test.cc queue_test.cc LIBRARIES test_kernels)
leeward_test(gpu_test LABELS unit SOURCES gpu_test.cc LIBRARIES leeward_device)
leeward_cuda_test(cuda_queue_test SOURCES queue_test.cc LIBRARIES test_kernels)
