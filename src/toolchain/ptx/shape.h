// Tells whether two compiles gave the same code under other names.
#ifndef GP_TOOLCHAIN_PTX_SHAPE_H
#define GP_TOOLCHAIN_PTX_SHAPE_H

#include "base/file.h"
#include "toolchain/ptx/module.h"

// A digest of the code and data of the symbols that are `kept`, an array by symbol index. It
// ignores their names, their order and their source lines.
gp_digest gp_ptx_shape(const gp_ptx_module *m, const gboolean *kept);

// Whether it is a register, a label or a parameter, whose name differs from one compile to the
// next.
gboolean gp_ptx_is_numbered(const gp_ptx_token *t);

// Numbers such names from 1, in the order of their first use. `ordinals` owns its keys.
guint gp_ptx_ordinal(GHashTable *ordinals, const gp_ptx_token *t);

#endif
