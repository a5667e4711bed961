// Loads the same sources on the fake driver as each GPU that the toolkit compiles for.
#ifndef TEST_ARCHITECTURES_EACH_GPU_H
#define TEST_ARCHITECTURES_EACH_GPU_H

#include "support.h"

// The GPU tests run on this one, so the others are compared with it.
enum { REFERENCE_ARCHITECTURE = 90 };

// The toolkit's architectures, as 90 for sm_90, ending at 0. The reference is the first.
const int *architectures(void);

// Replaces the fixture's runtime with one on a fake GPU.
plugin_runtime *start_on(test_fixture *fixture, int architecture);

// The outcome of code that launches kernels, where the toolkit lacks the library for that.
#define NO_DEVICE_RUNTIME "refused: no device runtime"

// Loads a file and unloads it again. The outcome is "refused: STATUS", or "loaded:" and then its
// variables and functions. It is static. A refusal's message is printed unless `expected` is
// NULL or that same outcome.
const char *outcome_of(plugin_runtime *runtime, const char *path, bool dispatcher,
                       const plugin_load_options *options, const char *expected);

// Whether the latest of those files was loaded, and compiled by NVRTC.
bool latest_was_by_nvrtc(void);

#endif
