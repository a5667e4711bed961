#include "cli/array.h"

#include <gpuplug/buffer.h>

// The inputs and then the outputs of one call, in the runtime's memory.
typedef struct device_arrays {
    plugin_runtime *runtime;
    size_t count;
    plugin_array arrays[PLUGIN_MAX_ARRAYS];
    int64_t strides[PLUGIN_MAX_ARRAYS][PLUGIN_MAX_AXES];
} device_arrays;

cli_array *cli_array_new(const plugin_element *element, int32_t ndim, const int64_t *shape,
                         json_t **failure) {
    g_autoptr(cli_array) array = g_new(cli_array, 1);
    *array = (cli_array){.element = element, .ndim = ndim, .count = 1};
    gboolean fits = TRUE;
    for (int32_t axis = 0; axis < ndim; axis++) {
        array->shape[axis] = shape[axis];
        fits = fits && g_size_checked_mul(&array->count, array->count, (gsize)shape[axis]);
    }
    array->data = fits ? g_try_malloc0_n(MAX(array->count, 1), element->size) : NULL;
    if (array->data)
        return g_steal_pointer(&array);
    gp_refuse(failure, PLUGIN_ERROR_LIMIT, "an array of %s is too large for memory",
              element->type_name);
    return NULL;
}

void cli_array_free(cli_array *array) {
    g_free(array->data);
    g_free(array);
}

static void free_array(void *array) {
    cli_array_free(array);
}

GPtrArray *cli_arrays_new(void) {
    return g_ptr_array_new_with_free_func(free_array);
}

static size_t size_of(const cli_array *array) {
    return array->count * array->element->size;
}

static plugin_status add(device_arrays *device, const cli_array *array, plugin_error **error) {
    int64_t *strides = device->strides[device->count];
    for (int32_t axis = 0; array->column_major && axis < array->ndim; axis++)
        strides[axis] = axis ? strides[axis - 1] * array->shape[axis - 1] : 1;
    plugin_array *added = &device->arrays[device->count++];
    *added = (plugin_array){.device = plugin_array_device_of(device->runtime),
                            .ndim = array->ndim,
                            .type = array->element->type,
                            .shape = array->shape,
                            .strides = array->column_major ? strides : NULL};
    return plugin_allocate(device->runtime, size_of(array), &added->data, error);
}

static plugin_error *upload(device_arrays *device, const GPtrArray *inputs) {
    plugin_error *error = NULL;
    for (guint i = 0; !error && i < inputs->len; i++) {
        const cli_array *input = inputs->pdata[i];
        if (add(device, input, &error) == PLUGIN_OK)
            plugin_copy(device->runtime, device->arrays[i].data, input->data, size_of(input), NULL,
                        &error);
    }
    return error;
}

static gboolean make_outputs(const device_arrays *device, const plugin_array_signature *signature,
                             GPtrArray *outputs, json_t **failure) {
    plugin_error *error = NULL;
    int32_t ndim = 0;
    int64_t shape[PLUGIN_MAX_AXES];
    if (plugin_array_broadcast(device->arrays, device->count, &ndim, shape, &error) != PLUGIN_OK)
        return gp_relay(error, failure);
    for (size_t i = 0; i < signature->output_count; i++) {
        cli_array *output = cli_array_new(signature->outputs[i], ndim, shape, failure);
        if (!output)
            return FALSE;
        g_ptr_array_add(outputs, output);
    }
    return TRUE;
}

static plugin_error *compute(device_arrays *device, plugin_slot function,
                             const GPtrArray *outputs) {
    plugin_error *error = NULL;
    const size_t first = device->count;
    for (guint i = 0; !error && i < outputs->len; i++)
        add(device, outputs->pdata[i], &error);
    if (!error)
        plugin_array_map(device->runtime, function, device->arrays, first, device->arrays + first,
                         outputs->len, NULL, &error);
    for (guint i = 0; !error && i < outputs->len; i++) {
        const cli_array *output = outputs->pdata[i];
        plugin_copy(device->runtime, output->data, device->arrays[first + i].data, size_of(output),
                    NULL, &error);
    }
    return error;
}

GPtrArray *cli_arrays_apply(plugin_runtime *runtime, plugin_slot function,
                            const plugin_array_signature *signature, const GPtrArray *inputs,
                            json_t **failure) {
    if (inputs->len + signature->output_count > PLUGIN_MAX_ARRAYS) {
        gp_refuse(failure, PLUGIN_ERROR_LIMIT, "a call takes up to %d arrays", PLUGIN_MAX_ARRAYS);
        return NULL;
    }
    device_arrays device = {.runtime = runtime};
    g_autoptr(GPtrArray) outputs = cli_arrays_new();
    const gboolean launched = gp_relay(upload(&device, inputs), failure) &&
                              make_outputs(&device, signature, outputs, failure) &&
                              gp_relay(compute(&device, function, outputs), failure);
    // The wait happens after a failure too: an earlier step may still be using the memory.
    plugin_error *error = NULL;
    plugin_wait(runtime, NULL, launched ? &error : NULL);
    for (size_t i = 0; i < device.count; i++)
        plugin_free(runtime, device.arrays[i].data);
    return launched && gp_relay(error, failure) ? g_steal_pointer(&outputs) : NULL;
}
