// What a function costs its callers, with all that it calls directly.
#ifndef GP_TOOLCHAIN_OBJECT_RESOURCES_H
#define GP_TOOLCHAIN_OBJECT_RESOURCES_H

#include "toolchain/object/cubin.h"

typedef struct gp_resources {
    unsigned registers;
    unsigned stack; // one pass through any recursion
    unsigned spills;
    gboolean recursive;
} gp_resources;

// The worse of `function` and `loop`, which may be NULL; for a NULL `function`, the worst in the
// cubin. Spills come from the assembler's `report`, which may be NULL.
gp_resources gp_resources_of(const gp_cubin *cubin, const gp_symbol *function,
                             const gp_symbol *loop, const char *report);

#endif
