#include "transaction/runtime.h"

#include "array/variant.h"
#include "base/change.h"
#include "base/descriptor.h"
#include "state/state.h"

#include <sys/eventfd.h>

typedef struct subscription {
    gp_subscriber function;
    void *data;
} subscription;

static void free_failure(void *data) {
    gp_failure *failure = data;
    g_free(failure->path);
    g_free(failure->message);
    g_free(failure);
}

plugin_runtime *gp_runtime_new(void) {
    plugin_runtime *runtime = g_new0(plugin_runtime, 1);
    gp_mutex_init(&runtime->event_lock, GP_RANK_EVENTS);
    gp_mutex_init(&runtime->rebind_lock, GP_RANK_REBIND);
    gp_mutex_init(&runtime->lock, GP_RANK_RUNTIME);
    gp_mutex_init(&runtime->kernel_lock, GP_RANK_HANDLES);
    g_cond_init(&runtime->changed);
    runtime->fork_depth = gp_fork_stamp();
    runtime->subscriptions = g_array_new(FALSE, FALSE, sizeof(subscription));
    runtime->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    runtime->array_kernels =
        g_hash_table_new_full(gp_array_variant_hash, gp_array_variant_equal, g_free, NULL);
    runtime->model = gp_model_new();
    runtime->slot_names = gp_strings_new();
    g_ptr_array_add(runtime->slot_names, NULL);
    runtime->slot_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    runtime->versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    runtime->failures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_failure);
    runtime->missing = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    runtime->troubles = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    runtime->followers = g_array_new(FALSE, FALSE, sizeof(gp_follower));
    runtime->array_signatures = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
                                                      (GDestroyNotify)gp_array_signature_free);
    runtime->array_functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    runtime->deferred = gp_changes_new();
    runtime->pending_fd = GP_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    return runtime;
}

void gp_runtime_free(plugin_runtime *runtime) {
    if (runtime->device)
        runtime->device->ops->destroy(runtime->device);
    gp_model_free(runtime->model);
    g_clear_pointer(&runtime->builtin, gp_unit_unref);
    g_clear_pointer(&runtime->toolchain, gp_toolchain_free);
    g_array_unref(runtime->subscriptions);
    g_hash_table_unref(runtime->kernels);
    g_hash_table_unref(runtime->array_kernels);
    g_ptr_array_unref(runtime->slot_names);
    g_hash_table_unref(runtime->slot_numbers);
    g_hash_table_unref(runtime->versions);
    g_hash_table_unref(runtime->failures);
    g_hash_table_unref(runtime->missing);
    g_hash_table_unref(runtime->array_functions);
    g_hash_table_unref(runtime->array_signatures);
    g_ptr_array_unref(runtime->deferred);
    g_hash_table_unref(runtime->troubles);
    g_array_unref(runtime->followers);
    gp_state_free(runtime->state);
    g_slist_free_full(runtime->abandoned_states, (GDestroyNotify)gp_state_free);
    g_free(runtime->last_error.subject);
    g_free(runtime->last_error.message);
    g_free(runtime->cache_directory);
    gp_close(runtime->pending_fd);
    g_cond_clear(&runtime->changed);
    gp_mutex_clear(&runtime->kernel_lock);
    gp_mutex_clear(&runtime->lock);
    gp_mutex_clear(&runtime->rebind_lock);
    gp_mutex_clear(&runtime->event_lock);
    g_free(runtime);
}

void gp_runtime_stop(plugin_runtime *runtime) {
    gp_mutex_lock(&runtime->lock);
    runtime->stopping = TRUE;
    g_cond_broadcast(&runtime->changed);
    gp_mutex_unlock(&runtime->lock);
    gp_notify(runtime, GP_NOTICE_QUEUE);
}

void gp_subscribe(plugin_runtime *runtime, gp_subscriber function, void *data) {
    const subscription added = {function, data};
    g_array_append_val(runtime->subscriptions, added);
}

void gp_notify(const plugin_runtime *runtime, gp_notice notice) {
    GP_EACH(const subscription, each, runtime->subscriptions)
        each->function(each->data, notice);
}

struct gp_gpu *gp_require_gpu(plugin_runtime *runtime, const char *what, GError **error) {
    if (runtime->device->kind != PLUGIN_DEVICE_GPU)
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "%s needs a GPU, and this runtime's device is: %s",
                what, runtime->device->name);
    else if (gp_device_check_fault(runtime->device, error))
        return (struct gp_gpu *)runtime->device;
    return NULL;
}
