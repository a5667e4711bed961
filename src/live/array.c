#include "live/array.h"

#include "array/twin.h"
#include "device/gpu/gpu.h"
#include "live/array_kernels.h"
#include "live/host.h"
#include "toolchain/names.h"

static gboolean refuse_slot(const plugin_runtime *runtime, plugin_slot slot, GError **error) {
    g_autofree char *which = gp_explain_bad_slot(runtime, slot, NULL);
    return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "cannot call %s", which);
}

static int knowledge_of(const gp_slot *slot) {
    return !slot->export ? 0 : 1 + (slot->export->kinds != NULL) + (slot->unit->types != NULL);
}

// All the functions of an interface agree on its types, but code from nvcc tells less of them, and
// a named slot nothing.
static const gp_slot *best_described(const gp_model *model, const gp_slot *slot) {
    const gp_slot *best = slot;
    GP_EACH_VALUE(const gp_slot, other, model->slots) {
        if (other->type == slot->type && knowledge_of(other) > knowledge_of(best))
            best = other;
    }
    return best;
}

// Needs the runtime's lock.
static const gp_array_signature *signature_of(plugin_runtime *runtime, const gp_slot *slot,
                                              GError **error) {
    gp_array_signature *signature = g_hash_table_lookup(runtime->array_signatures, &slot->type);
    if (signature)
        return signature;
    const gp_slot *best = best_described(runtime->model, slot);
    signature = gp_array_signature_new(best->interface, best->export ? best->export->kinds : NULL,
                                       best->unit ? best->unit->types : NULL, error);
    if (signature) {
        g_hash_table_insert(runtime->array_signatures, &signature->type, signature);
    } else {
        g_autofree char *type = gp_interface_type(slot->interface);
        g_prefix_error(error, "cannot apply '%s', a %s, to arrays: ", slot->name, type);
    }
    return signature;
}

// A slot's number stands for one name and one interface, so what is found never goes stale.
const gp_array_function *gp_find_array_function(plugin_runtime *runtime, plugin_slot slot,
                                                GError **error) {
    GP_LOCK_SCOPE(&runtime->lock);
    const gp_slot *found = gp_model_slot(runtime->model, slot);
    if (!found) {
        refuse_slot(runtime, slot, error);
        return NULL;
    }
    gp_array_function *function =
        g_hash_table_lookup(runtime->array_functions, GUINT_TO_POINTER(slot));
    if (function)
        return function;
    const gp_array_function made = {slot, runtime->slot_names->pdata[slot],
                                    signature_of(runtime, found, error)};
    if (!made.signature)
        return NULL;
    function = g_memdup2(&made, sizeof made);
    g_hash_table_insert(runtime->array_functions, GUINT_TO_POINTER(slot), function);
    return function;
}

plugin_array_device gp_array_device_of(const plugin_runtime *runtime) {
    return runtime->device->kind == PLUGIN_DEVICE_GPU
               ? (plugin_array_device){PLUGIN_MEMORY_GPU,
                                       ((const gp_gpu *)runtime->device)->ordinal}
               : (plugin_array_device){PLUGIN_MEMORY_HOST, 0};
}

static plugin_host_function *acquire(plugin_runtime *runtime, const gp_array_function *function,
                                     gp_twin_callee *callee) {
    plugin_host_function *held =
        function->signature
            ? runtime->host_calls.acquire(runtime, function->slot, function->signature->interface)
            : NULL;
    *callee = held ? (gp_twin_callee){gp_host_apply_of(held), held->call, held->parameters}
                   : (gp_twin_callee){0};
    return held;
}

// The gate keeps a commit from coming between the two functions, or into their work.
static void run_on_twin(plugin_runtime *runtime, const gp_array_call *call) {
    gp_twin_callee function;
    gp_twin_callee transform;
    gp_gate_lock_shared(runtime->device);
    plugin_host_function *first = acquire(runtime, &call->function, &function);
    plugin_host_function *second = acquire(runtime, &call->transform, &transform);
    gp_array_run_on_twin(call, &function, &transform);
    gp_host_release(second);
    gp_host_release(first);
    gp_gate_unlock(runtime->device);
}

gboolean gp_run_array_call(plugin_runtime *runtime, gp_array_call *call, plugin_stream stream,
                           GError **error) {
    if (runtime->device->kind == PLUGIN_DEVICE_NONE)
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "a runtime with no device runs nothing");
    if (!gp_check_health(runtime, error))
        return FALSE;
    if (!gp_axes_count(&call->kept))
        return TRUE;
    if (runtime->device->kind == PLUGIN_DEVICE_GPU)
        return gp_launch_array_call(runtime, call, stream, error);
    run_on_twin(runtime, call);
    return TRUE;
}
