// Rebinds a named slot in the live generation.
#ifndef GP_LIVE_REBIND_H
#define GP_LIVE_REBIND_H

#include "transaction/runtime.h"

// As plugin_bind(). `error` may not be NULL.
gboolean gp_rebind(plugin_runtime *runtime, plugin_slot named, plugin_slot target,
                   plugin_stream stream, GError **error);

#endif
