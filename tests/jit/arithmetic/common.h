// Steps that the tests of floating-point options share.
#ifndef TEST_ARITHMETIC_COMMON_H
#define TEST_ARITHMETIC_COMMON_H

#include "support.h"

// Replaces the fixture's runtime with one on the GPU whose dispatcher is `file`: inputs/kernels.cu
// for NULL, and otherwise what meson.build has made of it. Skips unless the GPU is an sm_90.
plugin_runtime *start_with(test_fixture *fixture, const char *file, bool fast_math);

// Binds `slot` to a new plugin that halves its argument, and asks for it to be inlined. Returns why
// it is not, or NULL. Static.
const char *inline_halving(plugin_runtime *runtime, const char *slot, bool fast_math);

#endif
