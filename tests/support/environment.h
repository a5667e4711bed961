// What the environment says about this run: its device, its size and its directories.
#ifndef TEST_ENVIRONMENT_H
#define TEST_ENVIRONMENT_H

#include <gpuplug/runtime.h>

// The device that this run is for: the GPU if $GPUPLUG_TEST_DEVICE is "gpu", and otherwise the CPU.
plugin_device test_device(void);
bool test_on_gpu(void);

// For the start of main(). If the run is for a GPU and there is none, it exits with 77, which is a
// skip; or with 1 if $GPUPLUG_REQUIRE_GPU is set.
void test_begin(void);

// Whether $GPUPLUG_TEST_SANITIZER says that compute-sanitizer slows the run.
bool test_under_sanitizer(void);

// `usual`, or `reduced` under compute-sanitizer.
size_t test_amount(size_t usual, size_t reduced);

// Skips the test under compute-sanitizer, which keeps it from doing what it sets out to.
void test_skip_under_sanitizer(void);

// The number in an environment variable. Anything but a positive one fails the test.
unsigned test_setting(const char *variable, unsigned otherwise);

// The path of `name` in a folder of the source tree, or of the build tree. Static.
const char *test_source_path(const char *folder, const char *name);
const char *test_build_path(const char *folder, const char *name);

#endif
