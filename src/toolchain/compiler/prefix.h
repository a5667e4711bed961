// The includes that a precompiled header can stand for.
#ifndef GP_TOOLCHAIN_COMPILER_PREFIX_H
#define GP_TOOLCHAIN_COMPILER_PREFIX_H

#include "toolchain/source/includes.h"

// Lines that may go ahead of the source without changing its meaning, and that hold the heavy
// headers that it starts with.
char *gp_precompiled_prefix(gp_includes *includes);

#endif
