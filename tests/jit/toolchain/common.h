// Sources and small steps that the toolchain's suites share.
#ifndef TEST_TOOLCHAIN_COMMON_H
#define TEST_TOOLCHAIN_COMMON_H

#include "support.h"

#define TWICE "__device__ float twice(float x) { return 2 * x; }\n"

// Keeps the compiler busy for days, in little memory: 2^40 macro expansions that come to nothing.
char *endless_source(void);

// The path of a cache that only this test uses.
const char *own_cache(test_fixture *fixture);

// Replaces the fixture's runtime with one on `device` that uses own_cache().
void restart(test_fixture *fixture, plugin_device device);

// Whether the live version of a plugin came from the cache.
bool was_cached(plugin_runtime *runtime, const char *name);

// Loads TWICE into a new runtime without a cache, for a problem that either step may be the one to
// notice. The error is left in test_error. `architecture` may be NULL.
plugin_status create_and_load(plugin_device device, const char *architecture);

// Has a script stand in for a tool, until the end of a CASE().
void use_as_worker(test_fixture *fixture, const char *script);
void use_as_compiler(test_fixture *fixture, const char *script);

int tear_down_tools(void **state);
#define CASE(function)                                                                             \
    cmocka_unit_test_setup_teardown(function, test_set_up_without_runtime, tear_down_tools)

#endif
