// Operations on arrays of any type, in the live generation.
#ifndef GP_LIVE_ARRAY_H
#define GP_LIVE_ARRAY_H

#include "array/call.h"
#include "transaction/runtime.h"

// What `slot` is to an operation. The result lasts as long as the runtime.
const gp_array_function *gp_find_array_function(plugin_runtime *runtime, plugin_slot slot,
                                                GError **error);

plugin_array_device gp_array_device_of(const plugin_runtime *runtime);

// It uses the call up. `error` may not be NULL.
gboolean gp_run_array_call(plugin_runtime *runtime, gp_array_call *call, plugin_stream stream,
                           GError **error);

#endif
