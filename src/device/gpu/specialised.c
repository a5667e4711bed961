#include "device/gpu/specialised_set.h"

#include "device/gpu/placement.h"
#include "device/gpu/streams.h"
#include "toolchain/names.h"

#include <builtin.h>

// How many launches with the same bindings make a kernel hot. Once a new module would push a usable
// one out it takes more, or a program that cycles through many functions would load modules for
// ever.
enum { HOT = 2, HOT_WHEN_FULL = 256 };

gp_specialised *gp_specialised_new(void) {
    gp_specialised *set = g_new0(gp_specialised, 1);
    set->for_arrays = true;
    set->profiles = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)gp_profile_free);
    set->unused = g_ptr_array_new();
    gp_mutex_init(&set->lock, GP_RANK_SPECIALISED);
    return set;
}

void gp_specialised_release(gp_gpu *gpu) {
    GPtrArray *modules = gpu->specialised->unused;
    GP_EACH_VALUE(const gp_profile, profile, gpu->specialised->profiles) {
        GP_EACH_SPECIALISATION(form, profile) {
            if (form->module)
                g_ptr_array_add(modules, g_steal_pointer(&form->module));
        }
    }
    if (modules->len && gp_context_can_release(gpu))
        gp_streams_wait_for_untracked(gpu, NULL);
    for (guint i = 0; i < modules->len; i++)
        gp_specialised_module_free(gpu, modules->pdata[i]);
}

void gp_specialised_free(gp_specialised *set) {
    g_hash_table_unref(set->profiles);
    g_ptr_array_unref(set->unused);
    gp_mutex_clear(&set->lock);
    g_free(set);
}

void gp_specialised_listen(gp_gpu *gpu, void (*wanted)(void *data), void *data) {
    gpu->specialised->wanted = wanted;
    gpu->specialised->data = data;
}

void gp_specialised_switch(gp_gpu *gpu, gboolean on) {
    gpu->specialised->for_named_slots = on;
    gpu->specialised->for_arrays = on;
}

gp_profile *gp_specialised_profile(gp_gpu *gpu, guint part, const gp_symbol *kernel) {
    gp_specialised *set = gpu->specialised;
    const gp_image *image = gpu->device.live->image;
    GP_LOCK_SCOPE(&set->lock);
    gp_profile *profile = g_hash_table_lookup(set->profiles, kernel);
    if (!profile) {
        profile = gp_profile_new(g_array_index(image->parts, gp_part, part).object, kernel);
        profile->idle = !image->numberings->len;
        g_hash_table_insert(set->profiles, (gp_symbol *)kernel, profile);
    }
    return profile;
}

// Returns whether this launch has made it hot. One that has had to park kernels may have been
// counted already.
static gboolean count_launch(const gp_gpu *gpu, gp_build *build) {
    if (build->state != GP_BUILD_COUNTING)
        return FALSE;
    build->launches += !build->launches || !gp_context_is_parked(gpu);
    if (build->launches < (gpu->specialised->attached < GP_MOST_SPECIALISED ? HOT : HOT_WHEN_FULL))
        return FALSE;
    build->state = GP_BUILD_WANTED;
    return TRUE;
}

static gp_specialised_module *look_up(const gp_gpu *gpu, gp_profile *profile,
                                      const plugin_slot *arguments, gboolean *wanted) {
    gp_specialised *set = gpu->specialised;
    const gp_module *live = gp_live_module(gpu);
    GP_LOCK_SCOPE(&set->lock);
    if (arguments && !profile->by_argument) {
        profile->by_argument = TRUE;
        gp_profile_set_pins(profile, g_strsplit("0 1", " ", 0), live);
    }
    if (profile->survey.state != GP_BUILD_DONE) {
        *wanted = count_launch(gpu, &profile->survey);
        return NULL;
    }
    gp_specialisation *form =
        gp_profile_specialisation(profile, live, arguments ? arguments : profile->slots);
    form->last_used = ++set->clock;
    if (form->attached)
        return form->module;
    // Other code that it was built with has been replaced.
    if (form->build.state == GP_BUILD_DONE)
        gp_build_reset(&form->build);
    *wanted = count_launch(gpu, &form->build);
    return NULL;
}

gp_specialised_module *gp_specialised_pick(gp_gpu *gpu, gp_profile *profile,
                                           plugin_slot *arguments) {
    gp_specialised *set = gpu->specialised;
    if (arguments ? !set->for_arrays : !set->for_named_slots || profile->idle)
        return NULL;
    const gp_module *live = gp_live_module(gpu);
    // A slot may be rebound at any moment, so each is read once.
    plugin_slot entries[GP_ARGUMENT_SLOTS] = {0};
    for (guint i = 0; arguments && i < GP_ARGUMENT_SLOTS; i++)
        entries[i] =
            arguments[i] < live->generation.image->slots->len ? live->targets[arguments[i]] : 0;
    gboolean wanted = FALSE;
    gp_specialised_module *module = look_up(gpu, profile, arguments ? entries : NULL, &wanted);
    for (guint i = 0; module && arguments && i < GP_ARGUMENT_SLOTS; i++)
        arguments[i] = entries[i];
    if (G_UNLIKELY(wanted) && set->wanted)
        set->wanted(set->data);
    return module;
}

gboolean gp_specialised_note_launch(gp_gpu *gpu, CUfunction function) {
    GP_LOCK_SCOPE(&gpu->specialised->lock);
    GP_EACH_VALUE(const gp_profile, profile, gpu->specialised->profiles) {
        GP_EACH_SPECIALISATION(form, profile) {
            if (form->module && form->module->function == function) {
                form->module->launch_can_wait = false;
                return TRUE;
            }
        }
    }
    return FALSE;
}

static GArray *plan_attachment(gp_gpu *gpu, const gp_module *generation) {
    gp_specialised *set = gpu->specialised;
    GArray *moves = g_array_new(FALSE, FALSE, sizeof(gp_word_move));
    GP_LOCK_SCOPE(&set->lock);
    g_autoptr(GHashTable) objects = set->loaded ? gp_objects_of(generation) : NULL;
    set->attached = 0;
    GP_EACH_VALUE(const gp_profile, profile, set->profiles) {
        GP_EACH_SPECIALISATION(form, profile) {
            form->attached = form->module && gp_specialised_module_attach(
                                                 gpu, form->module, generation, objects, moves);
            if (form->attached && form->build.state != GP_BUILD_RUNNING)
                form->build.state = GP_BUILD_DONE;
            set->attached += form->attached != FALSE;
        }
    }
    return moves;
}

void gp_specialised_attach(gp_gpu *gpu, const gp_module *generation) {
    g_autoptr(GArray) moves = plan_attachment(gpu, generation);
    if (!gp_move_words(gpu, generation->placement, moves, NULL))
        gp_specialised_detach(gpu);
}

void gp_specialised_detach(gp_gpu *gpu) {
    GP_LOCK_SCOPE(&gpu->specialised->lock);
    gpu->specialised->attached = 0;
    GP_EACH_VALUE(const gp_profile, profile, gpu->specialised->profiles) {
        GP_EACH_SPECIALISATION(form, profile)
            form->attached = FALSE;
    }
}

static gboolean is_spent(G_GNUC_UNUSED void *kernel, void *profile, void *objects) {
    return !gp_profile_sweep(profile, objects);
}

// The objects of the generation before are still there, so a new one has another address.
static gsize stamp_dispatcher(const gp_module *generation) {
    gsize stamp = 0;
    GP_EACH(const gp_part, part, generation->generation.image->parts) {
        if (part->source->dispatcher && !part->source->ours)
            stamp = 31 * stamp + GPOINTER_TO_SIZE(part->object);
    }
    return stamp;
}

void gp_specialised_sweep(gp_gpu *gpu) {
    gp_specialised *set = gpu->specialised;
    GP_LOCK_SCOPE(&set->lock);
    const gsize dispatcher = stamp_dispatcher(gp_live_module(gpu));
    GP_EACH_VALUE(gp_profile, profile, set->profiles) {
        if (dispatcher != set->dispatcher)
            set->loaded -= gp_profile_start_over(profile, set->unused);
    }
    set->dispatcher = dispatcher;
    g_autoptr(GHashTable) objects = gp_objects_of(gp_live_module(gpu));
    g_hash_table_foreach_remove(set->profiles, is_spent, objects);
}

// What decides how one kernel calls the slot; NULL if it is not known to call it.
static const gp_build *build_for(const gp_profile *profile, const char *slot, plugin_slot entry,
                                 const gp_object *object) {
    if (profile->survey.state != GP_BUILD_DONE)
        return gp_object_declares_slot(profile->object, slot) ? &profile->survey : NULL;
    for (guint pin = 0; pin < profile->count; pin++) {
        if (!g_str_equal(profile->names[pin], slot))
            continue;
        GP_EACH_SPECIALISATION(form, profile) {
            const gp_binding *binding = &form->bindings[pin];
            if (binding->entry == entry && binding->object == object &&
                (form->attached || form->build.state != GP_BUILD_DONE))
                return &form->build;
        }
    }
    return NULL;
}

plugin_form gp_specialised_form(gp_gpu *gpu, const char *slot, plugin_slot entry,
                                const gp_object *object, char **reason) {
    gp_specialised *set = gpu->specialised;
    plugin_form form = PLUGIN_FORM_TABLE;
    GP_LOCK_SCOPE(&set->lock);
    GP_EACH_VALUE(const gp_profile, profile, set->profiles) {
        const gp_build *build =
            set->for_named_slots && profile->live ? build_for(profile, slot, entry, object) : NULL;
        if (!build || build->state == GP_BUILD_COUNTING)
            continue;
        if (build->state != GP_BUILD_REFUSED) {
            form = MAX(form,
                       build->state == GP_BUILD_DONE ? PLUGIN_FORM_INLINED : PLUGIN_FORM_PROMOTING);
        } else if (!*reason) {
            g_autofree char *declaration = gp_demangle(profile->kernel->name);
            g_autofree char *kernel = gp_without_signature(declaration);
            *reason = g_strdup_printf("the kernel %s is not specialised: %s", kernel,
                                      build->refusal->message);
        }
    }
    return form;
}
