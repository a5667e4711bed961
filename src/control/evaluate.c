#include "control/evaluate.h"

#include <gpuplug/buffer.h>
#include <gpuplug/operations.h>
#include <gpuplug/slot.h>

const char *gp_precision_interface(gp_precision precision) {
    return precision == GP_FLOAT ? "float(float)" : "double(double)";
}

gboolean gp_interface_precision(const char *interface, gp_precision *precision) {
    *precision = g_strcmp0(interface, gp_precision_interface(GP_FLOAT)) == 0 ? GP_FLOAT : GP_DOUBLE;
    return g_strcmp0(interface, gp_precision_interface(*precision)) == 0;
}

gboolean gp_function_find(plugin_runtime *runtime, const char *name, gp_function *function,
                          json_t **failure) {
    plugin_error *error = NULL;
    g_autoptr(plugin_slot_list) list = NULL;
    if (plugin_lookup(runtime, name, &function->slot, &error) != PLUGIN_OK ||
        plugin_list(runtime, NULL, &list, &error) != PLUGIN_OK)
        return gp_relay(error, failure);
    for (size_t i = 0; i < list->count; i++) {
        const plugin_slot_info *info = list->slots[i];
        if (info->slot != function->slot)
            continue;
        if (info->kind == PLUGIN_SLOT_NAMED && !info->target)
            return gp_refuse(failure, PLUGIN_ERROR_NOT_FOUND,
                             "the slot '%s' is empty; bind it to a function first", name);
        return gp_interface_precision(info->interface, &function->precision) ||
               gp_refuse(failure, PLUGIN_ERROR_ARGUMENT,
                         "'%s' is a %s, and only a float(float) or a double(double) can be run "
                         "over numbers",
                         name, info->interface);
    }
    return gp_refuse(failure, PLUGIN_ERROR_NOT_FOUND, "'%s' has just been unloaded", name);
}

static plugin_status map(plugin_runtime *runtime, gp_function function, void *buffer, size_t count,
                         plugin_error **error) {
    return function.precision == GP_FLOAT
               ? plugin_map(runtime, function.slot, buffer, buffer, count, GP_OWN_STREAM, error)
               : plugin_map_double(runtime, function.slot, buffer, buffer, count, GP_OWN_STREAM,
                                   error);
}

// Replaces each of `count` elements of `size` bytes by its result.
static gboolean apply(plugin_runtime *runtime, gp_function function, void *elements, size_t count,
                      size_t size, json_t **failure) {
    plugin_error *error = NULL;
    void *buffer = NULL;
    if (plugin_allocate(runtime, count * size, &buffer, &error) != PLUGIN_OK)
        return gp_relay(error, failure);
    if (plugin_copy(runtime, buffer, elements, count * size, GP_OWN_STREAM, &error) == PLUGIN_OK &&
        map(runtime, function, buffer, count, &error) == PLUGIN_OK)
        plugin_copy(runtime, elements, buffer, count * size, GP_OWN_STREAM, &error);
    // The wait happens after a failure too: an earlier step may still be using the memory.
    plugin_wait(runtime, GP_OWN_STREAM, error ? NULL : &error);
    plugin_free(runtime, buffer);
    return gp_relay(error, failure);
}

static gboolean apply_narrowed(plugin_runtime *runtime, gp_function function, GArray *numbers,
                               json_t **failure) {
    g_autofree float *narrow = g_new(float, numbers->len);
    for (guint i = 0; i < numbers->len; i++)
        narrow[i] = (float)g_array_index(numbers, double, i);
    if (!apply(runtime, function, narrow, numbers->len, sizeof *narrow, failure))
        return FALSE;
    for (guint i = 0; i < numbers->len; i++)
        g_array_index(numbers, double, i) = narrow[i];
    return TRUE;
}

GArray *gp_evaluate(plugin_runtime *runtime, gp_function function, const gp_number_list *inputs,
                    json_t **failure) {
    g_autoptr(GArray) numbers = gp_number_list_convert(inputs, function.precision, failure);
    if (!numbers || !numbers->len)
        return g_steal_pointer(&numbers);
    const gboolean done =
        function.precision == GP_FLOAT
            ? apply_narrowed(runtime, function, numbers, failure)
            : apply(runtime, function, numbers->data, numbers->len, sizeof(double), failure);
    return done ? g_steal_pointer(&numbers) : NULL;
}
