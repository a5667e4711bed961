// The files of tests/jit/api/inputs, which tests/gpu uses too.
#ifndef TEST_INPUTS_H
#define TEST_INPUTS_H

#include "support.h"

// The path of one, or of a file that the build made from them. Static.
const char *test_input(const char *name);
const char *test_built_input(const char *name);

// Whether the runtime compiles for sm_90, as the build does for those files.
bool test_fits_built_inputs(plugin_runtime *runtime);

// Loads one with the macro VERSION defined.
void test_load_version(plugin_runtime *runtime, const char *input, int version);

#endif
