// Runs a call on a GPU, and adds the kernels that it needs to the generation at their first use.
#ifndef GP_LIVE_ARRAY_KERNELS_H
#define GP_LIVE_ARRAY_KERNELS_H

#include "array/call.h"
#include "transaction/runtime.h"

// For a call whose outputs have elements. `error` may not be NULL.
gboolean gp_launch_array_call(plugin_runtime *runtime, gp_array_call *call, plugin_stream stream,
                              GError **error);

#endif
