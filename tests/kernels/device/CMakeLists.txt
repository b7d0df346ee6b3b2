# Objects, since a library here would be given precompiled headers, which are for one back end.
add_library(test_kernels OBJECT)
target_link_libraries(test_kernels PUBLIC leeward_device)
leeward_kernels(test_kernels test_kernels.cc)

leeward_test(device_test LABELS unit SOURCES device_test.cc queue_test.cc LIBRARIES test_kernels)
leeward_test(gpu_test LABELS unit SOURCES gpu_test.cc LIBRARIES leeward_device)
leeward_cuda_test(cuda_queue_test SOURCES queue_test.cc LIBRARIES test_kernels)
