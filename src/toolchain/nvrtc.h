// One run of NVRTC in a worker.
#ifndef GP_TOOLCHAIN_NVRTC_H
#define GP_TOOLCHAIN_NVRTC_H

#include "toolchain/toolchain.h"

typedef struct gp_nvrtc_run {
    const gp_source *source;
    const char *prefix; // includes that go before `unit` and are precompiled, or NULL
    const char *unit;
    const char *tag;     // for isolated symbols
    const char *wrapper; // the namespace around an inlined plugin, or NULL
    gboolean lenient;    // all of NVRTC's declarations, and unmarked code counts as device code
    gboolean lto;
    const char *const *blanks; // "line path" for each line of a header whose host code is left out
} gp_nvrtc_run;

// Returns the reply of gp_job_compile(), which lacks "output" if the source has errors.
GVariant *gp_nvrtc(const gp_toolchain *toolchain, const gp_nvrtc_run *run, GError **error);

// A plugin's default cap, which lets its callers have 1,024 threads in a block.
enum { GP_PLUGIN_REGISTERS = 64 };

#endif
