// Cuts one kernel out of a module, to be a module of its own.
#ifndef GP_TOOLCHAIN_PTX_ONE_KERNEL_H
#define GP_TOOLCHAIN_PTX_ONE_KERNEL_H

#include <glib.h>

// The kernel and what it uses. A variable whose initialiser has pointers is only declared, and the
// library's state is defined.
char *gp_ptx_one_kernel(const char *ptx, const char *kernel);

// Fails with PLUGIN_ERROR_UNSUPPORTED if the result of that needs other code: only a generation has
// all the functions that a pointer or a slot in data may lead to.
gboolean gp_ptx_stands_alone(const char *ptx, GError **error);

#endif
