#include "live/function_pointer.h"

#include "toolchain/names.h"

#include <pointers.h>

static const gp_unit *find_plain_unit(const gp_model *model) {
    GP_EACH_VALUE(const gp_unit, unit, model->units) {
        if (!unit->object->rewritten)
            return unit;
    }
    return NULL;
}

static gboolean check_slot(const plugin_runtime *runtime, plugin_slot number, const char *signature,
                           GError **error) {
    const gp_slot *slot = gp_model_slot(runtime->model, number);
    g_autofree char *wanted = gp_interface_type(signature);
    g_autofree char *type = slot ? gp_interface_type(slot->interface) : NULL;
    g_autofree char *why = NULL;
    if (type && g_str_has_prefix(type, "__global__"))
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                       "'%s' is a kernel, which is launched and not called", slot->name);
    if (!type || !gp_is_same_type(type, wanted)) {
        why = gp_explain_bad_slot(runtime, number, signature);
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "cannot point at %s", why);
    }
    return gp_spelt_sizes_agree(signature, "the caller", slot->interface, slot->name, &why) ||
           gp_fail(error, PLUGIN_ERROR_CONFLICT, "cannot point at '%s': %s", slot->name, why);
}

void *gp_function_pointer(plugin_runtime *runtime, plugin_slot number, const char *signature,
                          GError **error) {
    if (!gp_require_gpu(runtime, "a function pointer", error))
        return NULL;
    GP_LOCK_SCOPE(&runtime->lock);
    const gp_unit *plain = find_plain_unit(runtime->model);
    if (plain)
        gp_fail(
            error, PLUGIN_ERROR_UNSUPPORTED,
            "a slot cannot be a function pointer while %s is loaded, since that has no PTX that "
            "could be rewritten to call it",
            gp_source_label(plain->source));
    if (plain || !check_slot(runtime, number, signature, error))
        return NULL;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is a number, which nothing follows
    return (void *)(uintptr_t)GP_POINTER(GP_SLOT_TAG, number);
}
