// A program's device code as dispatcher code. The kernels that cannot reach a plugin are left out,
// so that no link has to take them, and they go on running from the program's own module.
#ifndef GP_TOOLCHAIN_PROGRAM_H
#define GP_TOOLCHAIN_PROGRAM_H

#include "toolchain/toolchain.h"

// Adds a DISPATCHER change for each object of the program or library at `path`, or for each of
// `fatbins` unless that is NULL.
gboolean gp_read_program(const gp_toolchain *toolchain, const char *path,
                         const void *const *fatbins, GPtrArray *changes, GError **error);

#endif
