// What the tests that need a device share. They use the CUDA runtime, as most programs do.
#ifndef TEST_GPU_H
#define TEST_GPU_H

#include "inputs.h"

#include <cuda_runtime_api.h>

#define ASSERT_CUDA(call) test_expect_cuda((call), #call, __FILE__, __LINE__)
#define CHECK_CUDA(call) test_check_cuda((call), #call, __FILE__, __LINE__)
void test_expect_cuda(cudaError_t status, const char *call, const char *file, int line);
bool test_check_cuda(cudaError_t status, const char *call, const char *file, int line);

// The path of a file or folder in tests/gpu/inputs. Static.
const char *test_gpu_input(const char *name);

// Loads a folder of tests/gpu/inputs in one transaction: the files whose names end in "kernels.cu"
// as the dispatcher, and the other .cu files as plugins.
void test_load_folder(plugin_runtime *runtime, const char *folder);

// Loads one file of such a folder again, with a macro defined.
void test_edit(plugin_runtime *runtime, const char *file, const char *macro, const char *value);

// Binds a named slot, and waits until it runs inlined.
void test_inline(plugin_runtime *runtime, const char *slot, const char *target);

// A non-blocking stream, which lasts as long as the process.
cudaStream_t test_stream(void);

// Zeroed host memory that kernels can use, which lasts as long as the process. Freeing it would
// wait for every kernel.
void *test_mapped(size_t bytes);

int test_device_attribute(enum cudaDeviceAttr attribute);

// Unused generations are unloaded by a later load. This makes unrelated ones until only the last
// two and `held` others are loaded, and fails after a generous time.
void test_await_unloading(plugin_runtime *runtime, size_t held);

// Makes unrelated commits that give the module another layout, and has the old modules unloaded.
void test_move_code(plugin_runtime *runtime);

// RUN_TESTS() for tests whose failure may be a device fault, which would fail all that follow.
// After a failure, the rest run in a new process.
#define RUN_TESTS_PAST_FAULTS(tests, argc, argv)                                                   \
    test_run_past_faults(tests, G_N_ELEMENTS(tests), (argc) > 1 ? (argv)[1] : "0")
int test_run_past_faults(const struct CMUnitTest *tests, size_t count, const char *first);

#endif
