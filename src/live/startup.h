// Gives a new runtime its device, its toolchain and its first generation.
#ifndef GP_LIVE_STARTUP_H
#define GP_LIVE_STARTUP_H

#include "transaction/runtime.h"

// Directly after gp_runtime_new(). `options` may be NULL. After a failure the runtime can be freed.
gboolean gp_runtime_start(plugin_runtime *runtime, const plugin_runtime_options *options,
                          GError **error);

#endif
