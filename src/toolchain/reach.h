// Which of a program's kernels could reach a plugin.
#ifndef GP_TOOLCHAIN_REACH_H
#define GP_TOOLCHAIN_REACH_H

#include <glib.h>

// `references` has what gp_ptx_references() gave for each object, or NULL. The result has a list of
// strings for each: the kernels that lead to an indirect symbol or whose own address is taken, or
// with `all`, every one.
GPtrArray *gp_kernels_in_reach(const GPtrArray *references, gboolean all);

#endif
