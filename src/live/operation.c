#include "live/operation.h"

#include "toolchain/names.h"

// Checks the slot of an operation. An empty named slot is accepted, since a rebind may fill it
// before the operation runs.
static gboolean check_slot(plugin_runtime *runtime, const gp_operation *op, GError **error) {
    const GArray *slots = runtime->device->live->image->slots;
    const char *interface = gp_operation_interface(op);
    if (op->kind == GP_MAP_EACH ||
        (op->slot < slots->len &&
         g_array_index(slots, gp_slot_plan, op->slot).type == gp_interface_hash(interface)))
        return TRUE;
    GP_LOCK_SCOPE(&runtime->lock);
    g_autofree char *which = gp_explain_bad_slot(runtime, op->slot, interface);
    return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "cannot call %s", which);
}

typedef struct operation_launch {
    plugin_runtime *runtime;
    const gp_operation *op;
    plugin_stream stream;
} operation_launch;

static gboolean enqueue(const void *data, GError **error) {
    const operation_launch *work = data;
    gp_device *device = work->runtime->device;
    if (!check_slot(work->runtime, work->op, error))
        return FALSE;
    if (G_LIKELY(!work->runtime->state))
        return device->ops->operate(device, work->op, work->stream, error);
    // A twin faults during the call, and a GPU after it.
    work->runtime->operating =
        work->op->kind == GP_MAP_EACH ? "" : work->runtime->slot_names->pdata[work->op->slot];
    const gboolean queued = device->ops->operate(device, work->op, work->stream, error);
    work->runtime->operating_launch = device->launch_count;
    return queued;
}

gboolean gp_run_operation(plugin_runtime *runtime, const gp_operation *op, plugin_stream stream,
                          GError **error) {
    gp_device *device = runtime->device;
    return gp_check_health(runtime, error) && device->ops->warm(device, op, error) &&
           gp_device_submit(device, enqueue, &(operation_launch){runtime, op, stream}, error);
}
