// Finds kernels by name.
#ifndef GP_LIVE_KERNEL_LOOKUP_H
#define GP_LIVE_KERNEL_LOOKUP_H

#include "transaction/runtime.h"

// Stores the slot that holds the kernel, or 0 for one of the dispatcher's. An instance of a
// template that is not there yet is added by a transaction. `error` may not be NULL.
gboolean gp_find_kernel(plugin_runtime *runtime, const char *name, plugin_slot *slot,
                        GError **error);

#endif
