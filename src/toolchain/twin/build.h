// Builds a plugin for the CPU, with the system's C++ compiler.
#ifndef GP_TOOLCHAIN_TWIN_BUILD_H
#define GP_TOOLCHAIN_TWIN_BUILD_H

#include "toolchain/toolchain.h"

// The path of $GPUPLUG_CXX, or else of c++.
char *gp_host_compiler(GError **error);

// A shared library of the source that `object` was compiled from.
GBytes *gp_build_twin(const gp_toolchain *toolchain, const gp_source *source,
                      const gp_object *object, GError **error);

#endif
