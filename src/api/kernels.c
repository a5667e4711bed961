// Finding kernels by name, with the template instances that this takes, and their attributes.
#include "api/kernels.h"

#include "base/error.h"
#include "toolchain/object/names.h"
#include "transaction/transaction.h"

#include <string.h>

static gboolean find(plugin_runtime *runtime, const char *name, plugin_slot *slot, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    g_autoptr(GError) absent = NULL;
    guint part = 0;
    const gp_symbol *symbol =
        gp_image_find_kernel(runtime->device->live->image, name, &part, &absent);
    const gp_slot *holder = symbol ? NULL : gp_model_find(runtime->model, name, NULL);
    *slot = holder && g_str_has_prefix(holder->interface, "__global__") ? holder->number : 0;
    if (holder && !*slot)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'%s' is a device function, not a kernel",
                       holder->name);
    if (!symbol && !*slot)
        g_propagate_error(error, g_steal_pointer(&absent));
    return symbol || *slot;
}

// Copies of the dispatcher's sources, those that mention the template first.
static GPtrArray *candidates_for(plugin_runtime *runtime, const char *name) {
    GPtrArray *units = g_ptr_array_new_with_free_func((GDestroyNotify)gp_unit_unref);
    g_autofree char *identifier = gp_last_identifier(name);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    for (guint i = 1; i < runtime->model->order->len; i++) {
        const gp_unit *unit = runtime->model->order->pdata[i];
        if (unit->source->dispatcher && unit->source->text)
            g_ptr_array_insert(units, strstr(unit->source->text, identifier) ? 0 : -1,
                               gp_unit_copy(unit));
    }
    return units;
}

// Leaves `absent` as it is if there is no source to try.
static gboolean instantiate(plugin_runtime *runtime, const char *name, GError **absent) {
    g_autoptr(GPtrArray) units = candidates_for(runtime, name);
    for (guint i = 0; i < units->len; i++) {
        gp_unit *unit = units->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (gp_unit_add_kernels(unit, runtime->toolchain, PLUGIN_STRINGS(name), &failure)) {
            plugin_transaction *transaction = plugin_transaction_new(runtime);
            g_ptr_array_add(transaction->replacements, gp_unit_ref(unit));
            g_clear_error(absent);
            return gp_transaction_commit(transaction, absent);
        }
        if (i == 0)
            gp_error_append(absent, "%s", failure->message);
    }
    return FALSE;
}

// Another thread's instance may replace ours in the same source, which takes another round.
static gboolean find_or_instantiate(plugin_runtime *runtime, const char *name, plugin_slot *slot,
                                    GError **error) {
    enum { ROUNDS = 16 };
    for (int round = 0; !find(runtime, name, slot, error); round++) {
        if (round == ROUNDS || gp_error_status(*error) != PLUGIN_ERROR_NOT_FOUND ||
            !strchr(name, '<') || !gp_check_fragment(name, NULL) ||
            !instantiate(runtime, name, error))
            return FALSE;
    }
    return TRUE;
}

static plugin_kernel *handle_for(plugin_runtime *runtime, const char *name, plugin_slot slot) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->kernel_lock);
    g_autofree char *key = g_strdup_printf("%u %s", slot, slot ? "" : name);
    plugin_kernel *kernel = g_hash_table_lookup(runtime->kernels, key);
    if (!kernel) {
        kernel = g_new0(plugin_kernel, 1);
        kernel->runtime = runtime;
        if (runtime->device->kind == PLUGIN_DEVICE_GPU)
            kernel->kernel = gp_kernel_new((gp_gpu *)runtime->device, name, slot);
        g_hash_table_insert(runtime->kernels, g_steal_pointer(&key), kernel);
    }
    return kernel;
}

static plugin_kernel *get(plugin_runtime *runtime, const char *name, GError **error) {
    plugin_slot slot = 0;
    if (!find_or_instantiate(runtime, name, &slot, error))
        return NULL;
    plugin_kernel *kernel = handle_for(runtime, name, slot);
    return !kernel->kernel || (gp_kernel_warm(kernel->kernel, error) &&
                               gp_kernel_accept_arguments(kernel->kernel, error))
               ? kernel
               : NULL;
}

plugin_status plugin_kernel_get(plugin_runtime *runtime, const char *name, plugin_kernel **kernel,
                                plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && kernel != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *kernel =
        gp_device_check_fault(runtime->device, &failure) ? get(runtime, name, &failure) : NULL;
    return gp_finish_call(runtime, failure, error);
}

static gboolean enter(const plugin_kernel *kernel, GError **error) {
    gp_gate_lock_shared(kernel->runtime->device);
    return gp_require_gpu(kernel->runtime, "a kernel", error) != NULL;
}

static plugin_status leave(const plugin_kernel *kernel, GError *failure, plugin_error **error) {
    gp_gate_unlock(kernel->runtime->device);
    return gp_finish_call(kernel->runtime, failure, error);
}

plugin_status plugin_kernel_set_attribute(plugin_kernel *kernel, int attribute, int value,
                                          plugin_error **error) {
    GP_REQUIRE(kernel != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    GError *failure = NULL;
    if (enter(kernel, &failure))
        gp_kernel_set_attribute(kernel->kernel, attribute, value, &failure);
    return leave(kernel, failure, error);
}

plugin_status plugin_kernel_get_attribute(plugin_kernel *kernel, int attribute, int *value,
                                          plugin_error **error) {
    GP_REQUIRE(kernel != NULL && value != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    GError *failure = NULL;
    if (enter(kernel, &failure))
        gp_kernel_get_attribute(kernel->kernel, attribute, value, &failure);
    return leave(kernel, failure, error);
}

plugin_status plugin_kernel_occupancy(plugin_kernel *kernel, unsigned block_threads,
                                      size_t shared_bytes, unsigned *per_multiprocessor,
                                      unsigned *per_device, plugin_error **error) {
    GP_REQUIRE(kernel != NULL, error);
    GP_REQUIRE_OWN(kernel->runtime, error);
    GError *failure = NULL;
    if (enter(kernel, &failure))
        gp_kernel_occupancy(kernel->kernel, block_threads, shared_bytes, per_multiprocessor,
                            per_device, &failure);
    return leave(kernel, failure, error);
}
