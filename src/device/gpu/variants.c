#include "device/gpu/variants.h"

#include "base/error.h"

#include <string.h>

// Beyond this many variants of one kernel, the oldest that is only being counted is forgotten.
enum { MOST_VARIANTS = 128 };

gp_profile *gp_profile_new(gp_object *object, const gp_symbol *kernel) {
    gp_profile *profile = g_new0(gp_profile, 1);
    profile->object = gp_object_ref(object);
    profile->kernel = kernel;
    profile->live = TRUE;
    profile->variants = g_ptr_array_new();
    return profile;
}

static void remove_variant(const gp_profile *profile, guint index) {
    gp_variant *variant = g_ptr_array_remove_index(profile->variants, index);
    for (guint i = 0; i < profile->count; i++)
        g_clear_pointer(&variant->bindings[i].object, gp_object_unref);
    g_clear_error(&variant->build.refusal);
    g_free(variant);
}

void gp_profile_free(gp_profile *profile) {
    while (profile->variants->len)
        remove_variant(profile, profile->variants->len - 1);
    g_ptr_array_unref(profile->variants);
    g_clear_error(&profile->survey.refusal);
    g_strfreev(profile->names);
    gp_object_unref(profile->object);
    g_free(profile);
}

void gp_profile_set_pins(gp_profile *profile, char **names, const gp_module *live) {
    profile->names = names;
    if (g_strv_length(names) > GP_MOST_PINS) {
        gp_fail(&profile->survey.refusal, PLUGIN_ERROR_UNSUPPORTED,
                "it calls more than %d slots; mark them inline instead", GP_MOST_PINS);
        profile->survey.state = GP_BUILD_REFUSED;
    } else {
        profile->count = g_strv_length(names);
        profile->survey.state = GP_BUILD_DONE;
    }
    for (guint i = 0; i < profile->count; i++)
        profile->slots[i] = gp_declared_slot(live, names[i]);
    profile->idle = !profile->count;
}

static gp_binding binding_of(const gp_module *live, plugin_slot slot, gboolean named) {
    const gp_image *image = live->generation.image;
    const plugin_slot entry = slot < image->slots->len ? live->targets[slot] : 0;
    const gp_slot_plan *plan = &g_array_index(image->slots, gp_slot_plan, entry);
    if (!plan->export)
        return (gp_binding){0};
    const gp_part *part = &g_array_index(image->parts, gp_part, plan->part);
    const gp_export *first = (const void *)gp_part_form(part)->exports->data;
    return (gp_binding){part->object, (guint)(plan->export - first), named ? entry : 0};
}

static gboolean is_spare(const gp_variant *variant) {
    return !variant->module && variant->build.state != GP_BUILD_RUNNING;
}

static void add_variant(const gp_profile *profile, const gp_binding *bindings) {
    for (guint i = profile->variants->len; profile->variants->len >= MOST_VARIANTS && i > 0; i--) {
        if (is_spare(profile->variants->pdata[i - 1]))
            remove_variant(profile, i - 1);
    }
    gp_variant *variant = g_malloc0(sizeof *variant + profile->count * sizeof *bindings);
    for (guint i = 0; i < profile->count; i++) {
        variant->bindings[i] = bindings[i];
        if (bindings[i].object)
            gp_object_ref(bindings[i].object);
    }
    g_ptr_array_insert(profile->variants, 0, variant);
}

gp_variant *gp_profile_variant(gp_profile *profile, const gp_module *live,
                               const plugin_slot *slots) {
    gp_binding bindings[GP_MOST_PINS];
    for (guint i = 0; i < profile->count; i++)
        bindings[i] = binding_of(live, slots[i], !profile->by_argument);
    GPtrArray *variants = profile->variants;
    guint found = 0;
    while (found < variants->len && memcmp(((const gp_variant *)variants->pdata[found])->bindings,
                                           bindings, profile->count * sizeof *bindings) != 0)
        found++;
    if (found == variants->len)
        add_variant(profile, bindings);
    else if (found)
        g_ptr_array_insert(variants, 0, g_ptr_array_remove_index(variants, found));
    return variants->pdata[0];
}

gboolean gp_variant_is_live(const gp_profile *profile, const gp_variant *variant,
                            GHashTable *objects) {
    for (guint i = 0; i < profile->count; i++) {
        const gp_object *object = variant->bindings[i].object;
        if (object && !g_hash_table_contains(objects, object))
            return FALSE;
    }
    return g_hash_table_contains(objects, profile->object);
}

static gboolean may_pass(const gp_build *build) {
    const plugin_status status = gp_error_status(build->refusal);
    return build->refusal && status != PLUGIN_ERROR_UNSUPPORTED && status != PLUGIN_ERROR_SOURCE;
}

gboolean gp_profile_sweep(gp_profile *profile, GHashTable *live_objects) {
    profile->live = g_hash_table_contains(live_objects, profile->object);
    for (guint i = profile->variants->len; i > 0; i--) {
        const gp_variant *variant = profile->variants->pdata[i - 1];
        if (is_spare(variant) &&
            (may_pass(&variant->build) || !gp_variant_is_live(profile, variant, live_objects)))
            remove_variant(profile, i - 1);
    }
    return profile->variants->len || profile->survey.state == GP_BUILD_RUNNING ||
           (profile->live && profile->survey.launches && !may_pass(&profile->survey));
}
