// Tells whether two compiles gave the same code under other names.
#ifndef GP_TOOLCHAIN_PTX_SHAPE_H
#define GP_TOOLCHAIN_PTX_SHAPE_H

#include "base/file.h"
#include "toolchain/ptx/module.h"

// A digest of the code and data of the symbols that are `kept`, an array by symbol index. It
// ignores their names, their order and their source lines.
gp_digest gp_ptx_shape(const gp_ptx_module *m, const gboolean *kept);

#endif
