// LTO-IR -> one object. The code goes through PTX, since that is where variables get their homes.
#ifndef GP_TOOLCHAIN_LINK_MERGE_H
#define GP_TOOLCHAIN_LINK_MERGE_H

#include "toolchain/link/link.h"

// Optimises the parts that have LTO-IR as one object, with at most `registers` in a function. They
// must have the same gp_arithmetic, and be all rewritten or all plain.
gp_object *gp_link_merge(const gp_toolchain *toolchain, const GArray *parts, unsigned registers,
                         GError **error);

// The same for one kernel and what it uses, as a cubin that is ready to load. It reaches every
// variable through a word, constants too, so it has none of its own.
gp_object *gp_link_merge_kernel(const gp_toolchain *toolchain, const GArray *parts,
                                const char *kernel, unsigned registers, GError **error);

// The first step of both, with more gp_link_flags. `kernel` is NULL for all of them.
char *gp_link_to_ptx(const gp_toolchain *toolchain, const GArray *parts, unsigned flags,
                     unsigned registers, const char *kernel, GError **error);

#endif
