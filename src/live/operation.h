// Runs a built-in operation in the live generation.
#ifndef GP_LIVE_OPERATION_H
#define GP_LIVE_OPERATION_H

#include "transaction/runtime.h"

// Queues `op`, unless its slot has another interface. `error` may not be NULL.
gboolean gp_run_operation(plugin_runtime *runtime, const gp_operation *op, plugin_stream stream,
                          GError **error);

#endif
