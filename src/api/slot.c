// Finding, binding and inlining slots.
#include "api/one_item.h"
#include "background/inliner.h"
#include "background/specialiser.h"
#include "device/gpu/specialised.h"
#include "live/function_pointer.h"
#include "live/rebind.h"

plugin_status plugin_lookup(plugin_runtime *runtime, const char *name, plugin_slot *slot,
                            plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && slot != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    GP_LOCK_SCOPE(&runtime->lock);
    const gp_slot *found = gp_model_find(runtime->model, name, error ? &failure : NULL);
    *slot = found ? found->number : 0;
    return found || failure ? gp_finish(failure, error) : PLUGIN_ERROR_NOT_FOUND;
}

plugin_slot plugin_find(plugin_runtime *runtime, const char *name) {
    plugin_slot slot = 0;
    plugin_lookup(runtime, name, &slot, NULL);
    return slot;
}

const char *plugin_slot_name(plugin_runtime *runtime, plugin_slot slot) {
    if (gp_is_inherited(runtime))
        return NULL;
    GP_LOCK_SCOPE(&runtime->lock);
    return slot < runtime->slot_names->len ? runtime->slot_names->pdata[slot] : NULL;
}

plugin_status plugin_function_pointer(plugin_runtime *runtime, plugin_slot slot,
                                      const char *signature, void **pointer, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && signature != NULL && pointer != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *pointer = gp_function_pointer(runtime, slot, signature, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_bind(plugin_runtime *runtime, plugin_slot named, plugin_slot target,
                          plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_rebind(runtime, named, target, stream, &failure);
    return gp_finish_call(runtime, failure, error);
}

static plugin_status find_if(plugin_status committed, plugin_runtime *runtime, const char *name,
                             plugin_slot *slot) {
    if (slot)
        *slot = committed == PLUGIN_OK ? plugin_find(runtime, name) : 0;
    return committed;
}

plugin_status plugin_declare_slot(plugin_runtime *runtime, const char *name, const char *target,
                                  plugin_slot *slot, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return find_if(gp_commit_if(plugin_transaction_bind(one, name, target, error), one, error),
                   runtime, name, slot);
}

plugin_status plugin_instantiate(plugin_runtime *runtime, const char *name, const char *function,
                                 const plugin_pair *parameters, plugin_slot *slot,
                                 plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return find_if(
        gp_commit_if(plugin_transaction_instantiate(one, name, function, parameters, error), one,
                     error),
        runtime, name, slot);
}

plugin_status plugin_inline(plugin_runtime *runtime, const char *name, bool wanted,
                            plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_inline(one, name, wanted, error), one, error);
}

plugin_status plugin_auto_inline(plugin_runtime *runtime, bool on, plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    if (runtime->device->kind == PLUGIN_DEVICE_GPU)
        gp_specialised_switch((gp_gpu *)runtime->device, on);
    return PLUGIN_OK;
}

plugin_status plugin_wait_inlined(plugin_runtime *runtime, plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    if (gp_inliner_wait(runtime->inliner, &failure) &&
        gp_specialiser_wait(runtime->specialiser, &failure))
        gp_device_check_fault(runtime->device, &failure);
    return gp_finish_call(runtime, failure, error);
}
