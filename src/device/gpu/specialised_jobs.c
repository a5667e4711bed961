// Hands the hot kernels to whoever builds them, and loads what comes back.
#include "base/error.h"
#include "device/gpu/context.h"
#include "device/gpu/persistent.h"
#include "device/gpu/specialised_set.h"

static void want_if_counting(gp_build *build) {
    if (build->state == GP_BUILD_COUNTING)
        build->state = GP_BUILD_WANTED;
}

static void want_current_form(gp_profile *profile, const gp_module *live) {
    if (!profile->live || !profile->count)
        return;
    gp_specialisation *form = gp_profile_specialisation(profile, live, profile->slots);
    if (form->build.state == GP_BUILD_DONE && !form->attached)
        gp_build_reset(&form->build);
    want_if_counting(&form->build);
}

static void want_launched(const gp_specialised *set, gp_profile *profile, const gp_module *live) {
    if (profile->by_argument) {
        GP_EACH_SPECIALISATION(form, profile) {
            if (set->for_arrays && form->build.launches)
                want_if_counting(&form->build);
        }
    } else if (set->for_named_slots && profile->survey.launches) {
        want_if_counting(&profile->survey);
        want_current_form(profile, live);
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

static gboolean is_bound_to(const gp_profile *profile, const gp_specialisation *form,
                            const gp_object *object) {
    for (guint i = 0; form && i < profile->count; i++) {
        if (form->bindings[i].object == object)
            return TRUE;
    }
    return FALSE;
}

static void add_pins(gp_specialised_job *job) {
    const gp_profile *profile = job->profile;
    job->pins = g_array_new(FALSE, FALSE, sizeof(gp_pin));
    job->entries = g_array_new(FALSE, FALSE, sizeof(gp_pinned_entry));
    for (guint i = 0; i < profile->count; i++) {
        const gp_binding *binding = &job->form->bindings[i];
        if (!binding->object)
            continue;
        const gp_pin pin = {profile->names[i], find_part(job->image->parts, binding->object),
                            &g_array_index(binding->object->exports, gp_export, binding->export)};
        g_array_append_val(job->pins, pin);
        g_array_append_val(job->entries, ((gp_pinned_entry){pin.name, binding->entry}));
    }
}

// The code of the kernel and of the form, which is NULL for a survey, is live.
static gp_specialised_job *new_job(const gp_module *live, gp_profile *profile,
                                   gp_specialisation *form) {
    gp_specialised_job *job = g_new(gp_specialised_job, 1);
    *job = (gp_specialised_job){gp_image_new(), .kernel = profile->kernel, .profile = profile,
                                .form = form};
    GP_EACH(const gp_part, part, live->generation.image->parts) {
        if (part->source->dispatcher || is_bound_to(profile, form, part->object))
            gp_image_add_part(job->image, (gp_source *)part->source, part->object, NULL);
    }
    job->part = find_part(job->image->parts, profile->object);
    if (form)
        add_pins(job);
    (form ? &form->build : &profile->survey)->state = GP_BUILD_RUNNING;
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

static gboolean refuse_if_unbound(const gp_profile *profile, gp_specialisation *form) {
    for (guint i = 0; !profile->by_argument && i < profile->count; i++) {
        if (form->bindings[i].object)
            continue;
        GError *failure = NULL;
        gp_fail(&failure, PLUGIN_ERROR_UNSUPPORTED, "nothing is bound to its slot %s",
                profile->names[i]);
        refuse(&form->build, failure);
        return TRUE;
    }
    return FALSE;
}

static gp_specialised_job *find_job(const gp_specialised *set, const gp_module *live) {
    g_autoptr(GHashTable) objects = gp_objects_of(live);
    GP_EACH_VALUE(gp_profile, profile, set->profiles) {
        if (!(profile->by_argument ? set->for_arrays : set->for_named_slots))
            continue;
        if (profile->live && profile->survey.state == GP_BUILD_WANTED)
            return new_job(live, profile, NULL);
        GP_EACH_SPECIALISATION(form, profile) {
            if (form->build.state != GP_BUILD_WANTED)
                continue;
            if (!gp_specialisation_is_live(profile, form, objects))
                gp_build_reset(&form->build);
            else if (!refuse_if_unbound(profile, form))
                return new_job(live, profile, form);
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
        want_current_form(profile, gp_live_module(gpu));
    } else {
        gp_build_reset(&profile->survey);
    }
    gp_mutex_unlock(&gpu->specialised->lock);
    gp_gate_unlock(&gpu->device);
    g_strfreev(slots);
    free_job(job);
}

// The form whose module has to go for `wanted` to get one, or NULL.
static gp_specialisation *choose_victim(const gp_specialised *set, gp_specialisation *wanted) {
    if (wanted->module || set->loaded < GP_MOST_SPECIALISED)
        return wanted->module ? wanted : NULL;
    gp_specialisation *oldest = NULL;
    GP_EACH_VALUE(const gp_profile, profile, set->profiles) {
        GP_EACH_SPECIALISATION(form, profile) {
            if (form->module && (!oldest || form->last_used < oldest->last_used))
                oldest = form;
        }
    }
    return oldest;
}

static void install(gp_specialised *set, gp_specialisation *form, gp_specialised_module *module) {
    GP_LOCK_SCOPE(&set->lock);
    gp_specialisation *victim = choose_victim(set, form);
    if (victim) {
        g_ptr_array_add(set->unused, g_steal_pointer(&victim->module));
        set->attached -= victim->attached != FALSE;
        victim->attached = FALSE;
        gp_build_reset(&victim->build);
    }
    set->loaded += !victim;
    set->attached++;
    form->module = module;
    form->attached = TRUE;
    form->last_used = ++set->clock;
    form->build.state = GP_BUILD_DONE;
}

// A launch that has picked one holds the gate until it is in its stream.
static void unload_unused(gp_gpu *gpu) {
    gp_mutex_lock(&gpu->specialised->lock);
    gsize count = 0;
    g_autofree void **modules = g_ptr_array_steal(gpu->specialised->unused, &count);
    gp_mutex_unlock(&gpu->specialised->lock);
    if (!count)
        return;
    gp_gate_lock(&gpu->device);
    gp_gate_unlock(&gpu->device);
    gp_streams_wait_for_all(gpu, NULL);
    for (gsize i = 0; i < count; i++)
        gp_specialised_module_free(gpu, modules[i]);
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
    if (started)
        install(gpu->specialised, job->form, module);
    gp_values_unlock(&gpu->device);
    if (!started)
        gp_specialised_module_free(gpu, module);
    unload_unused(gpu);
    return started;
}

gboolean gp_specialised_end_build(gp_gpu *gpu, gp_specialised_job *job, gp_specialised_code *code,
                                  GError *failure) {
    const gboolean built = !failure;
    if (built && gp_device_check_fault(&gpu->device, &failure) &&
        gp_persistent_park(&gpu->device, &failure)) {
        load_parked(gpu, job, g_steal_pointer(&code), &failure);
        gp_persistent_resume(&gpu->device);
    }
    g_clear_pointer(&code, gp_specialised_code_free);
    if (failure) {
        const gboolean replaced = built && gp_error_status(failure) == PLUGIN_ERROR_CONFLICT;
        GP_LOCK_SCOPE(&gpu->specialised->lock);
        refuse(&job->form->build, failure);
        // The code may be back by now, and then no commit is to come that would clear this.
        if (replaced)
            gp_build_reset(&job->form->build);
    }
    free_job(job);
    return !failure;
}
