#include "live/host.h"

#include "base/error.h"
#include "live/values.h"
#include "model/settings.h"
#include "toolchain/names.h"

#include <string.h>

typedef struct held_function {
    plugin_host_function function;
    gpuplug_twin_apply apply;
    gp_twin *twin;
    GBytes *parameters;
} held_function;

// Builds a live unit's twin. Needs the runtime's lock, and releases it during the compile.
static gboolean build_twin(plugin_runtime *runtime, const gp_unit *unit, GError **error) {
    g_autoptr(gp_unit) copy = gp_unit_copy(unit);
    gp_mutex_unlock(&runtime->lock);
    const gboolean built =
        gp_unit_open_twin(copy, runtime->toolchain, &runtime->host_calls, error) &&
        gp_fetch_for_twin(runtime, copy, error);
    gp_mutex_lock(&runtime->lock);
    gp_unit *live = g_hash_table_lookup(runtime->model->units, copy->source->name);
    if (built && live && live->identity == copy->identity && !live->twin) {
        g_bytes_unref(live->twin_code);
        live->twin_code = g_steal_pointer(&copy->twin_code);
        live->twin = g_steal_pointer(&copy->twin);
        gp_twin_catch_up(runtime->model, live);
    }
    return built;
}

static plugin_host_function *hold(const gp_slot *slot, const gp_twin_function *function) {
    held_function *held = g_new(held_function, 1);
    held->apply = function->apply;
    held->twin = gp_twin_ref(slot->unit->twin);
    held->parameters = slot->parameters ? g_bytes_ref(slot->parameters) : NULL;
    held->function = (plugin_host_function){
        function->call, slot->parameters ? g_bytes_get_data(slot->parameters, NULL) : NULL};
    return &held->function;
}

static gboolean is_spelt(const char *interface, const char *type) {
    g_autofree char *own = gp_interface_type(interface);
    return gp_is_same_type(own, type);
}

plugin_host_function *gp_host_acquire(plugin_runtime *runtime, plugin_slot number,
                                      const char *signature, GError **error) {
    if (runtime->device->kind == PLUGIN_DEVICE_NONE) {
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "a runtime with no device runs nothing");
        return NULL;
    }
    g_autofree char *type = gp_interface_type(signature);
    GP_LOCK_SCOPE(&runtime->lock);
    const gp_slot *slot = NULL;
    for (;;) {
        slot = gp_model_slot(runtime->model, number);
        slot = slot ? gp_model_slot(runtime->model, slot->target) : NULL;
        if (!slot || slot->unit->twin || slot->export->kernel || !slot->unit->source->text)
            break;
        if (!build_twin(runtime, slot->unit, error))
            return NULL;
    }
    const gp_twin_function *function =
        slot && slot->unit->twin ? gp_twin_function_of(slot->unit->twin, slot->export) : NULL;
    g_autofree char *why = NULL;
    if (slot && !function) {
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "'%s' has no CPU twin: it runs only on a GPU",
                slot->name);
    } else if (!slot || !(gp_equal_but_for_spaces(function->type, type) ||
                          is_spelt(slot->interface, type))) {
        why = gp_explain_bad_slot(runtime, number, signature);
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "cannot call %s", why);
    } else if (!gp_spelt_sizes_agree(signature, "the caller", function->interface, slot->name,
                                     &why)) {
        gp_fail(error, PLUGIN_ERROR_CONFLICT, "cannot call '%s': %s", slot->name, why);
    } else {
        return hold(slot, function);
    }
    return NULL;
}

void gp_host_release(plugin_host_function *function) {
    held_function *held = (held_function *)function;
    if (!held)
        return;
    gp_twin_unref(held->twin);
    g_bytes_unref(held->parameters);
    g_free(held);
}

gpuplug_twin_apply gp_host_apply_of(const plugin_host_function *function) {
    return ((const held_function *)function)->apply;
}

static void *acquire_for_twin(void *context, unsigned slot, const char *interface) {
    plugin_runtime *runtime = context;
    if (gp_is_inherited(runtime))
        return NULL;
    plugin_host_function *function = gp_host_acquire(runtime, slot, interface, NULL);
    if (!function)
        gp_note_bad_call(runtime, slot);
    return function;
}

static void release_for_twin(void *function) {
    gp_host_release(function);
}

gp_host_calls gp_host_calls_of(plugin_runtime *runtime) {
    return (gp_host_calls){
        .context = runtime, .acquire = acquire_for_twin, .release = release_for_twin};
}
