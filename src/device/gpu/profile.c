#include "device/gpu/profile.h"

#include "base/error.h"

#include <string.h>

// Beyond this many forms of one kernel, the oldest that is only being counted is forgotten.
enum { MOST_SPECIALISATIONS = 128 };

void gp_build_reset(gp_build *build) {
    g_clear_error(&build->refusal);
    *build = (gp_build){0};
}

gp_profile *gp_profile_new(gp_object *object, const gp_symbol *kernel) {
    gp_profile *profile = g_new0(gp_profile, 1);
    profile->object = gp_object_ref(object);
    profile->kernel = kernel;
    profile->live = TRUE;
    profile->forms = g_ptr_array_new();
    return profile;
}

static void remove_form(const gp_profile *profile, guint index) {
    gp_specialisation *form = g_ptr_array_remove_index(profile->forms, index);
    for (guint i = 0; i < profile->count; i++)
        g_clear_pointer(&form->bindings[i].object, gp_object_unref);
    g_clear_error(&form->build.refusal);
    g_free(form);
}

void gp_profile_free(gp_profile *profile) {
    while (profile->forms->len)
        remove_form(profile, profile->forms->len - 1);
    g_ptr_array_unref(profile->forms);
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

static gboolean is_spare(const gp_specialisation *form) {
    return !form->module && form->build.state != GP_BUILD_RUNNING;
}

static void add_form(const gp_profile *profile, const gp_binding *bindings) {
    for (guint i = profile->forms->len; profile->forms->len >= MOST_SPECIALISATIONS && i > 0; i--) {
        if (is_spare(profile->forms->pdata[i - 1]))
            remove_form(profile, i - 1);
    }
    gp_specialisation *form = g_malloc0(sizeof *form + profile->count * sizeof *bindings);
    for (guint i = 0; i < profile->count; i++) {
        form->bindings[i] = bindings[i];
        if (bindings[i].object)
            gp_object_ref(bindings[i].object);
    }
    g_ptr_array_insert(profile->forms, 0, form);
}

gp_specialisation *gp_profile_specialisation(gp_profile *profile, const gp_module *live,
                                             const plugin_slot *slots) {
    gp_binding bindings[GP_MOST_PINS];
    for (guint i = 0; i < profile->count; i++)
        bindings[i] = binding_of(live, slots[i], !profile->by_argument);
    GPtrArray *forms = profile->forms;
    guint found = 0;
    while (found < forms->len && memcmp(((const gp_specialisation *)forms->pdata[found])->bindings,
                                        bindings, profile->count * sizeof *bindings) != 0)
        found++;
    if (found == forms->len)
        add_form(profile, bindings);
    else if (found)
        g_ptr_array_insert(forms, 0, g_ptr_array_remove_index(forms, found));
    return forms->pdata[0];
}

gboolean gp_specialisation_is_live(const gp_profile *profile, const gp_specialisation *form,
                                   GHashTable *objects) {
    for (guint i = 0; i < profile->count; i++) {
        const gp_object *object = form->bindings[i].object;
        if (object && !g_hash_table_contains(objects, object))
            return FALSE;
    }
    return g_hash_table_contains(objects, profile->object);
}

static gboolean is_transient(const gp_build *build) {
    const plugin_status status = gp_error_status(build->refusal);
    return build->refusal && status != PLUGIN_ERROR_UNSUPPORTED && status != PLUGIN_ERROR_SOURCE;
}

guint gp_profile_start_over(gp_profile *profile, GPtrArray *unused) {
    gboolean busy = profile->by_argument || profile->survey.state == GP_BUILD_RUNNING;
    for (guint i = 0; i < profile->forms->len; i++) {
        gp_specialisation *form = profile->forms->pdata[i];
        busy |= form->attached || form->build.state == GP_BUILD_RUNNING;
        if (form->build.state == GP_BUILD_REFUSED)
            gp_build_reset(&form->build);
    }
    const guint before = unused->len;
    for (guint i = profile->forms->len; !busy && i > 0; i--) {
        gp_specialisation *form = profile->forms->pdata[i - 1];
        if (form->module)
            g_ptr_array_add(unused, form->module);
        remove_form(profile, i - 1);
    }
    if (!busy) {
        const guint launched = profile->survey.launches != 0;
        gp_build_reset(&profile->survey);
        profile->survey.launches = launched;
        g_clear_pointer(&profile->names, g_strfreev);
        profile->count = 0;
        profile->idle = false;
    }
    return unused->len - before;
}

gboolean gp_profile_sweep(gp_profile *profile, GHashTable *live_objects) {
    profile->live = g_hash_table_contains(live_objects, profile->object);
    for (guint i = profile->forms->len; i > 0; i--) {
        gp_specialisation *form = profile->forms->pdata[i - 1];
        if (form->build.state == GP_BUILD_REFUSED && is_transient(&form->build))
            gp_build_reset(&form->build);
        if (is_spare(form) && !gp_specialisation_is_live(profile, form, live_objects))
            remove_form(profile, i - 1);
    }
    return profile->forms->len || profile->survey.state == GP_BUILD_RUNNING ||
           (profile->live && profile->survey.launches && !is_transient(&profile->survey));
}
