// The library's own operations.
#include "live/operation.h"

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

static plugin_status operate(plugin_runtime *runtime, gp_operation op, plugin_stream stream,
                             plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    if (check_buffers(&op, &failure))
        gp_run_operation(runtime, &op, stream, &failure);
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
