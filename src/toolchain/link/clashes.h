// LTO keeps one definition of each name, and says nothing if another differs. This finds out
// whether that would change the meaning of a link in which some plugins are `exposed`.
#ifndef GP_TOOLCHAIN_LINK_CLASHES_H
#define GP_TOOLCHAIN_LINK_CLASHES_H

#include "toolchain/link/link.h"

// Fails with both places of a name whose definitions clash. `parts` has all of the dispatcher's,
// with or without LTO-IR. If `kernel` is not NULL, the dispatcher's other kernels do not matter.
gboolean gp_check_clashes(const gp_toolchain *toolchain, const GArray *parts, const char *kernel,
                          GError **error);

#endif
