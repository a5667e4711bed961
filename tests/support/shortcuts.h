// Common uses of the public API, each in one step. They fail the test if a call fails.
#ifndef TEST_SHORTCUTS_H
#define TEST_SHORTCUTS_H

#include "assertions.h"
#include "control/cleanup.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_error, plugin_error_free)

#define LOAD_OPTIONS(...) PLUGIN_OPTIONS(plugin_load_options, __VA_ARGS__)
#define ARGUMENTS(...) ((void *const[]){__VA_ARGS__})

// The source of a float(float) called `name` that adds `amount`. Static.
const char *test_adder(const char *name, int amount);
void test_load_adder(plugin_runtime *runtime, const char *name, int amount);

// These fail the test if there is no such thing.
plugin_slot test_slot(plugin_runtime *runtime, const char *name);
plugin_kernel *test_kernel(plugin_runtime *runtime, const char *name);
double test_number(plugin_runtime *runtime, const char *name);
const plugin_slot_info *test_slot_info(const plugin_slot_list *list, const char *name);
const plugin_info *test_plugin_info(const plugin_report *report, const char *name);

plugin_slot_list *test_list(plugin_runtime *runtime, const char *interface);
uint64_t test_generation(plugin_runtime *runtime);

// A copy of `host` on the runtime's device, for plugin_free().
void *test_upload(plugin_runtime *runtime, const void *host, size_t bytes);
void test_download(plugin_runtime *runtime, void *host, const void *device, size_t bytes);

// The float(float) called `name`, applied to `x` by plugin_map().
float test_apply(plugin_runtime *runtime, const char *name, float x);

// Calls a float(float) from plugin_host_acquire().
float test_call(const plugin_host_function *function, float x);

// A launch in one dimension. It returns its status.
plugin_status test_launch(plugin_kernel *kernel, unsigned blocks, unsigned threads,
                          plugin_stream stream, void *const *arguments, plugin_error **error);

// Runs one thread of a kernel that takes a `float *`, on `x`, and returns what it leaves there.
float test_run_kernel(plugin_runtime *runtime, const char *name, float x);

#endif
