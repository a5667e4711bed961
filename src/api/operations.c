// The library's own operations.
#include "base/error.h"
#include "toolchain/object/names.h"
#include "transaction/runtime.h"

// An empty named slot passes, since a rebind ahead in the stream is not ours to second-guess.
static gboolean check_slot(plugin_runtime *runtime, const gp_operation *op, GError **error) {
    const GArray *slots = runtime->device->live->image->slots;
    const char *interface = gp_operation_interface(op);
    if (op->kind == GP_MAP_EACH ||
        (op->slot < slots->len &&
         g_array_index(slots, gp_slot_plan, op->slot).type == gp_interface_hash(interface)))
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    g_autofree char *which = gp_explain_bad_slot(runtime, op->slot, interface);
    return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "cannot call %s", which);
}

static gboolean check_buffers(const gp_operation *op, GError **error) {
    const size_t size = gp_operation_element_size(op);
    const gboolean two_inputs = op->kind == GP_ZIP || op->kind == GP_MAP_EACH;
    if ((op->count && (!op->input || (two_inputs && !op->second))) ||
        (!op->output && (op->count || op->kind == GP_REDUCE)))
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "a buffer is NULL");
    if ((uintptr_t)op->input % size || (uintptr_t)op->output % size ||
        (uintptr_t)op->second % (op->kind == GP_ZIP ? size : sizeof(plugin_slot)))
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "a buffer is not aligned to the size of its elements");
    return TRUE;
}

typedef struct operation_launch {
    plugin_runtime *runtime;
    const gp_operation *op;
    plugin_stream stream;
} operation_launch;

static gboolean enqueue(const void *data, GError **error) {
    const operation_launch *work = data;
    gp_device *device = work->runtime->device;
    return check_slot(work->runtime, work->op, error) &&
           device->ops->operate(device, work->op, work->stream, error);
}

static plugin_status operate(plugin_runtime *runtime, gp_operation op, plugin_stream stream,
                             plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    gp_device *device = runtime->device;
    GError *failure = NULL;
    if (check_buffers(&op, &failure) && gp_check_health(runtime, &failure) &&
        device->ops->warm(device, &op, &failure))
        gp_device_submit(device, enqueue, &(operation_launch){runtime, &op, stream}, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_map(plugin_runtime *runtime, plugin_slot function, const float *input,
                         float *output, size_t count, plugin_stream stream, plugin_error **error) {
    return operate(runtime, (gp_operation){GP_MAP, FALSE, function, input, NULL, output, count, 0},
                   stream, error);
}

plugin_status plugin_map_double(plugin_runtime *runtime, plugin_slot function, const double *input,
                                double *output, size_t count, plugin_stream stream,
                                plugin_error **error) {
    return operate(runtime, (gp_operation){GP_MAP, TRUE, function, input, NULL, output, count, 0},
                   stream, error);
}

plugin_status plugin_zip(plugin_runtime *runtime, plugin_slot function, const float *left,
                         const float *right, float *output, size_t count, plugin_stream stream,
                         plugin_error **error) {
    return operate(runtime, (gp_operation){GP_ZIP, FALSE, function, left, right, output, count, 0},
                   stream, error);
}

plugin_status plugin_zip_double(plugin_runtime *runtime, plugin_slot function, const double *left,
                                const double *right, double *output, size_t count,
                                plugin_stream stream, plugin_error **error) {
    return operate(runtime, (gp_operation){GP_ZIP, TRUE, function, left, right, output, count, 0},
                   stream, error);
}

plugin_status plugin_reduce(plugin_runtime *runtime, plugin_slot function, float initial,
                            const float *input, float *result, size_t count, plugin_stream stream,
                            plugin_error **error) {
    return operate(runtime,
                   (gp_operation){GP_REDUCE, FALSE, function, input, NULL, result, count, initial},
                   stream, error);
}

plugin_status plugin_reduce_double(plugin_runtime *runtime, plugin_slot function, double initial,
                                   const double *input, double *result, size_t count,
                                   plugin_stream stream, plugin_error **error) {
    return operate(runtime,
                   (gp_operation){GP_REDUCE, TRUE, function, input, NULL, result, count, initial},
                   stream, error);
}

plugin_status plugin_map_each(plugin_runtime *runtime, const plugin_slot *functions,
                              const float *input, float *output, size_t count, plugin_stream stream,
                              plugin_error **error) {
    return operate(runtime,
                   (gp_operation){GP_MAP_EACH, FALSE, 0, input, functions, output, count, 0},
                   stream, error);
}

plugin_status plugin_map_each_double(plugin_runtime *runtime, const plugin_slot *functions,
                                     const double *input, double *output, size_t count,
                                     plugin_stream stream, plugin_error **error) {
    return operate(runtime,
                   (gp_operation){GP_MAP_EACH, TRUE, 0, input, functions, output, count, 0}, stream,
                   error);
}
