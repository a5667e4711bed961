// Hands the hot kernels to whoever builds them, and loads what comes back.
#include "base/error.h"
#include "device/gpu/context.h"
#include "device/gpu/persistent.h"
#include "device/gpu/specialised_set.h"

static void want_if_counting(gp_build *build) {
    if (build->state == GP_BUILD_COUNTING)
        build->state = GP_BUILD_WANTED;
}

static void want_current_variant(gp_profile *profile, const gp_module *live) {
    if (!profile->live || !profile->count)
        return;
    gp_variant *variant = gp_profile_variant(profile, live, profile->slots);
    if (variant->build.state == GP_BUILD_DONE && !variant->attached)
        variant->build = (gp_build){0};
    want_if_counting(&variant->build);
}

static void want_launched(const gp_specialised *set, gp_profile *profile, const gp_module *live) {
    if (profile->by_argument) {
        GP_EACH_VARIANT(variant, profile) {
            if (set->for_operations && variant->build.launches)
                want_if_counting(&variant->build);
        }
    } else if (set->for_named_slots && profile->survey.launches) {
        want_if_counting(&profile->survey);
        want_current_variant(profile, live);
    }
}

gboolean gp_specialised_want_all(gp_gpu *gpu) {
    gp_specialised *set = gpu->specialised;
    gp_gate_lock_shared(&gpu->device);
    gp_mutex_lock(&set->lock);
    gboolean any = FALSE;
    GP_EACH_VALUE(gp_profile, profile, set->profiles) {
        want_launched(set, profile, gp_live_module(gpu));
        any |= profile->by_argument || profile->survey.launches;
    }
    gp_mutex_unlock(&set->lock);
    gp_gate_unlock(&gpu->device);
    return any;
}

static guint find_part(const GArray *parts, const gp_object *object) {
    guint index = 0;
    while (index < parts->len && g_array_index(parts, gp_part, index).object != object)
        index++;
    return index;
}

static gboolean is_bound_to(const gp_profile *profile, const gp_variant *variant,
                            const gp_object *object) {
    for (guint i = 0; variant && i < profile->count; i++) {
        if (variant->bindings[i].object == object)
            return TRUE;
    }
    return FALSE;
}

static void add_pins(gp_specialised_job *job) {
    const gp_profile *profile = job->profile;
    job->pins = g_array_new(FALSE, FALSE, sizeof(gp_pin));
    job->entries = g_array_new(FALSE, FALSE, sizeof(gp_pinned_entry));
    for (guint i = 0; i < profile->count; i++) {
        const gp_binding *binding = &job->variant->bindings[i];
        if (!binding->object)
            continue;
        const gp_pin pin = {profile->names[i], find_part(job->image->parts, binding->object),
                            &g_array_index(binding->object->exports, gp_export, binding->export)};
        g_array_append_val(job->pins, pin);
        g_array_append_val(job->entries, ((gp_pinned_entry){pin.name, binding->entry}));
    }
}

// The code of the kernel and of the variant, which is NULL for a survey, is live.
static gp_specialised_job *new_job(const gp_module *live, gp_profile *profile,
                                   gp_variant *variant) {
    gp_specialised_job *job = g_new(gp_specialised_job, 1);
    *job = (gp_specialised_job){gp_image_new(), .kernel = profile->kernel, .profile = profile,
                                .variant = variant};
    GP_EACH(const gp_part, part, live->generation.image->parts) {
        if (part->source->dispatcher || is_bound_to(profile, variant, part->object))
            gp_image_add_part(job->image, (gp_source *)part->source, part->object, NULL);
    }
    job->part = find_part(job->image->parts, profile->object);
    if (variant)
        add_pins(job);
    (variant ? &variant->build : &profile->survey)->state = GP_BUILD_RUNNING;
    return job;
}

static void free_job(gp_specialised_job *job) {
    gp_image_free(job->image);
    g_clear_pointer(&job->pins, g_array_unref);
    g_clear_pointer(&job->entries, g_array_unref);
    g_free(job);
}

static void refuse(gp_build *build, GError *failure) {
    build->state = GP_BUILD_REFUSED;
    g_clear_error(&build->refusal);
    build->refusal = failure;
}

static gboolean refuse_if_unbound(const gp_profile *profile, gp_variant *variant) {
    for (guint i = 0; !profile->by_argument && i < profile->count; i++) {
        if (variant->bindings[i].object)
            continue;
        GError *failure = NULL;
        gp_fail(&failure, PLUGIN_ERROR_UNSUPPORTED, "nothing is bound to its slot %s",
                profile->names[i]);
        refuse(&variant->build, failure);
        return TRUE;
    }
    return FALSE;
}

static gp_specialised_job *find_job(const gp_specialised *set, const gp_module *live) {
    g_autoptr(GHashTable) objects = gp_objects_of(live);
    GP_EACH_VALUE(gp_profile, profile, set->profiles) {
        if (!(profile->by_argument ? set->for_operations : set->for_named_slots))
            continue;
        if (profile->live && profile->survey.state == GP_BUILD_WANTED)
            return new_job(live, profile, NULL);
        GP_EACH_VARIANT(variant, profile) {
            if (variant->build.state != GP_BUILD_WANTED)
                continue;
            if (!gp_variant_is_live(profile, variant, objects))
                variant->build = (gp_build){0};
            else if (!refuse_if_unbound(profile, variant))
                return new_job(live, profile, variant);
        }
    }
    return NULL;
}

gp_specialised_job *gp_specialised_next_job(gp_gpu *gpu) {
    gp_gate_lock_shared(&gpu->device);
    gp_mutex_lock(&gpu->specialised->lock);
    gp_specialised_job *job = find_job(gpu->specialised, gp_live_module(gpu));
    gp_mutex_unlock(&gpu->specialised->lock);
    gp_gate_unlock(&gpu->device);
    return job;
}

void gp_specialised_end_survey(gp_gpu *gpu, gp_specialised_job *job, char **slots,
                               GError *failure) {
    gp_profile *profile = job->profile;
    gp_gate_lock_shared(&gpu->device);
    gp_mutex_lock(&gpu->specialised->lock);
    if (failure) {
        refuse(&profile->survey, failure);
        profile->idle = true;
    } else if (profile->live) {
        gp_profile_set_pins(profile, g_steal_pointer(&slots), gp_live_module(gpu));
        want_current_variant(profile, gp_live_module(gpu));
    } else {
        profile->survey = (gp_build){0};
    }
    gp_mutex_unlock(&gpu->specialised->lock);
    gp_gate_unlock(&gpu->device);
    g_strfreev(slots);
    free_job(job);
}

// The variant whose module has to go for `wanted` to get one, or NULL.
static gp_variant *choose_victim(const gp_specialised *set, gp_variant *wanted) {
    if (wanted->module || set->loaded < GP_MOST_SPECIALISED)
        return wanted->module ? wanted : NULL;
    gp_variant *oldest = NULL;
    GP_EACH_VALUE(const gp_profile, profile, set->profiles) {
        GP_EACH_VARIANT(variant, profile) {
            if (variant->module && (!oldest || variant->last_used < oldest->last_used))
                oldest = variant;
        }
    }
    return oldest;
}

// Returns the module that has made way, or NULL.
static gp_specialised_module *install(gp_specialised *set, gp_variant *variant,
                                      gp_specialised_module *module) {
    GP_LOCK_SCOPE(&set->lock);
    gp_variant *victim = choose_victim(set, variant);
    gp_specialised_module *old = victim ? g_steal_pointer(&victim->module) : NULL;
    if (victim) {
        victim->attached = FALSE;
        g_clear_error(&victim->build.refusal);
        victim->build = (gp_build){0};
    }
    set->loaded += !victim;
    variant->module = module;
    variant->attached = TRUE;
    variant->last_used = ++set->clock;
    variant->build.state = GP_BUILD_DONE;
    return old;
}

// A launch that picked it holds the gate until it is in its stream.
static void unload(gp_gpu *gpu, gp_specialised_module *module) {
    gp_gate_lock(&gpu->device);
    gp_gate_unlock(&gpu->device);
    gp_streams_wait_for_all(gpu, NULL);
    gp_specialised_module_free(gpu, module);
}

// Takes `code`.
static gboolean load_parked(gp_gpu *gpu, const gp_specialised_job *job, gp_specialised_code *code,
                            GError **error) {
    g_auto(gp_context_scope) scope = {0};
    if (!gp_context_enter(&scope, gpu, TRUE, error)) {
        gp_specialised_code_free(code);
        return FALSE;
    }
    gp_specialised_module *module = gp_specialised_module_load(gpu, code, error);
    if (!module)
        return FALSE;
    gp_values_lock_shared(&gpu->device);
    const gboolean started = gp_specialised_module_start(gpu, module, job->entries, error);
    gp_specialised_module *unused =
        started ? install(gpu->specialised, job->variant, module) : module;
    gp_values_unlock(&gpu->device);
    if (unused)
        unload(gpu, unused);
    return started;
}

gboolean gp_specialised_end_build(gp_gpu *gpu, gp_specialised_job *job, gp_specialised_code *code,
                                  GError *failure) {
    if (!failure && gp_device_check_fault(&gpu->device, &failure) &&
        gp_persistent_park(&gpu->device, &failure)) {
        load_parked(gpu, job, g_steal_pointer(&code), &failure);
        gp_persistent_resume(&gpu->device);
    }
    g_clear_pointer(&code, gp_specialised_code_free);
    if (failure) {
        GP_LOCK_SCOPE(&gpu->specialised->lock);
        refuse(&job->variant->build, failure);
    }
    free_job(job);
    return !failure;
}
