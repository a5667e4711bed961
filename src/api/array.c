// Operations on arrays of any type.
#include "live/array.h"

#include "base/sized.h"

#include <string.h>

plugin_status plugin_array_signature_of(plugin_runtime *runtime, plugin_slot function,
                                        const plugin_array_signature **signature,
                                        plugin_error **error) {
    GP_REQUIRE(runtime != NULL && signature != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    const gp_array_function *found = gp_find_array_function(runtime, function, &failure);
    *signature = found ? &found->signature->shown : NULL;
    return gp_finish(failure, error);
}

plugin_array_device plugin_array_device_of(const plugin_runtime *runtime) {
    return runtime ? gp_array_device_of(runtime) : (plugin_array_device){0};
}

plugin_status plugin_array_broadcast(const plugin_array *arrays, size_t count, int32_t *ndim,
                                     int64_t *shape, plugin_error **error) {
    GP_REQUIRE((arrays != NULL || !count) && ndim != NULL && shape != NULL, error);
    GError *failure = NULL;
    gp_array_shape joined;
    joined.ndim = 0;
    for (size_t i = 0; !failure && i < count; i++) {
        if (!gp_array_check_shape(&arrays[i], &failure) ||
            !gp_array_shape_join(&joined, &arrays[i], &failure))
            g_prefix_error(&failure, "array %zu ", i + 1);
    }
    *ndim = joined.ndim;
    memcpy(shape, joined.extents, (size_t)joined.ndim * sizeof *shape);
    return gp_finish(failure, error);
}

// `transform` may be 0.
static gboolean begin_call(plugin_runtime *runtime, gp_array_call *call, plugin_slot function,
                           plugin_slot transform, GError **error) {
    static const gp_array_function none = {0};
    const gp_array_function *first = gp_find_array_function(runtime, function, error);
    const gp_array_function *second =
        first && transform ? gp_find_array_function(runtime, transform, error) : &none;
    if (!first || !second)
        return FALSE;
    call->function = *first;
    call->transform = *second;
    call->device = gp_array_device_of(runtime);
    return TRUE;
}

plugin_status plugin_array_map(plugin_runtime *runtime, plugin_slot function,
                               const plugin_array *inputs, size_t input_count,
                               const plugin_array *outputs, size_t output_count,
                               const plugin_array_map_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && (inputs != NULL || !input_count) && outputs != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    plugin_array_map_options own;
    gp_array_call call;
    if (gp_sized_read(&own, sizeof own, options, "plugin_array_map_options", &failure) &&
        begin_call(runtime, &call, function, 0, &failure) &&
        gp_array_call_map(&call, inputs, input_count, outputs, output_count, own.update, &failure))
        gp_run_array_call(runtime, &call, own.stream, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_array_reduce(plugin_runtime *runtime, plugin_slot function,
                                  const plugin_array *inputs, size_t input_count,
                                  const plugin_array *output,
                                  const plugin_array_reduce_options *options,
                                  plugin_error **error) {
    GP_REQUIRE(runtime != NULL && (inputs != NULL || !input_count) && output != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    plugin_array_reduce_options own;
    gp_array_call call;
    if (gp_sized_read(&own, sizeof own, options, "plugin_array_reduce_options", &failure) &&
        begin_call(runtime, &call, function, own.transform, &failure) &&
        gp_array_call_reduce(&call, inputs, input_count, output, &own, &failure))
        gp_run_array_call(runtime, &call, own.stream, &failure);
    return gp_finish_call(runtime, failure, error);
}
