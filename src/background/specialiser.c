#include "background/specialiser.h"

#include "base/thread.h"
#include "base/trace.h"
#include "device/gpu/specialised.h"
#include "toolchain/names.h"

struct gp_specialiser {
    plugin_runtime *runtime;
    gp_gpu *gpu;

    // Under the runtime's lock.
    GThread *thread;
    guint64 asked, served; // how often it has been told of jobs, and has then found no more
};

static gboolean is_stopping(plugin_runtime *runtime) {
    GP_LOCK_SCOPE(&runtime->lock);
    return runtime->stopping;
}

static char *name_of(const gp_symbol *kernel) {
    g_autofree char *declaration = gp_demangle(kernel->name);
    return gp_without_signature(declaration);
}

// Without this, the only sign of a missing flag would be a slow kernel.
static void warn_of_refusal(plugin_runtime *runtime, const gp_specialised_job *job,
                            const GError *refusal) {
    if (!refusal || is_stopping(runtime))
        return;
    g_autofree char *kernel = name_of(job->kernel);
    gp_emit(runtime, PLUGIN_EVENT_WARNING, NULL, "warning: the kernel %s is not specialised: %s",
            kernel, refusal->message);
}

static void survey(const gp_specialiser *specialiser, gp_specialised_job *job) {
    GError *failure = NULL;
    char **slots = gp_slots_called_by(specialiser->runtime->toolchain, job->image, job->part,
                                      job->kernel, &failure);
    if (g_array_index(job->image->parts, gp_part, job->part).object->slots->len)
        warn_of_refusal(specialiser->runtime, job, failure);
    gp_specialised_end_survey(specialiser->gpu, job, slots, failure);
}

static void build(const gp_specialiser *specialiser, gp_specialised_job *job) {
    plugin_runtime *runtime = specialiser->runtime;
    g_autofree char *kernel = name_of(job->kernel);
    GP_TRACE_SCOPE("specialise", kernel);
    g_autoptr(GPtrArray) named = gp_strings_new();
    GP_EACH(const gp_pinned_entry, pinned, job->entries) {
        if (pinned->entry)
            gp_strings_add(named, "%s", pinned->slot);
    }
    GError *failure = NULL;
    gp_specialised_code *code =
        gp_specialise(runtime->toolchain, job->image, job->part, job->kernel, job->pins, &failure);
    if (named->len)
        warn_of_refusal(runtime, job, failure);
    // A load would wait for running kernels, which the runtime's end must not.
    if (code && is_stopping(runtime))
        gp_fail(&failure, PLUGIN_ERROR_BUSY, "the runtime has stopped");
    if (!gp_specialised_end_build(specialiser->gpu, job, code, failure))
        return;
    for (guint i = 0; i < named->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_INLINED, named->pdata[i], "the slot %s runs inlined in %s",
                (const char *)named->pdata[i], kernel);
}

static void run_jobs(const gp_specialiser *specialiser) {
    while (!is_stopping(specialiser->runtime)) {
        gp_specialised_job *job = gp_specialised_next_job(specialiser->gpu);
        if (!job)
            return;
        (job->pins ? build : survey)(specialiser, job);
    }
}

static void *run(void *data) {
    gp_specialiser *specialiser = data;
    plugin_runtime *runtime = specialiser->runtime;
    gp_mutex_lock(&runtime->lock);
    while (!runtime->stopping) {
        const guint64 asked = specialiser->asked;
        if (specialiser->served == asked) {
            g_cond_wait(&runtime->changed, &runtime->lock.mutex);
            continue;
        }
        gp_mutex_unlock(&runtime->lock);
        run_jobs(specialiser);
        gp_mutex_lock(&runtime->lock);
        specialiser->served = asked;
        g_cond_broadcast(&runtime->changed);
    }
    gp_mutex_unlock(&runtime->lock);
    return NULL;
}

// Needs the runtime's lock. If the thread cannot start, the jobs wait for the next call.
static gboolean wake(gp_specialiser *specialiser, GError **error) {
    plugin_runtime *runtime = specialiser->runtime;
    specialiser->asked++;
    g_cond_broadcast(&runtime->changed);
    if (!specialiser->thread && !runtime->stopping)
        specialiser->thread = gp_thread_new("gpuplug-special", run, specialiser, error);
    return specialiser->thread || runtime->stopping;
}

static void on_wanted(void *data) {
    gp_specialiser *specialiser = data;
    GP_LOCK_SCOPE(&specialiser->runtime->lock);
    wake(specialiser, NULL);
}

gp_specialiser *gp_specialiser_new(plugin_runtime *runtime) {
    if (runtime->device->kind != PLUGIN_DEVICE_GPU)
        return NULL;
    gp_specialiser *specialiser = g_new0(gp_specialiser, 1);
    specialiser->runtime = runtime;
    specialiser->gpu = (gp_gpu *)runtime->device;
    gp_specialised_listen(specialiser->gpu, on_wanted, specialiser);
    return specialiser;
}

void gp_specialiser_join(gp_specialiser *specialiser) {
    if (!specialiser)
        return;
    gp_mutex_lock(&specialiser->runtime->lock);
    GThread *thread = g_steal_pointer(&specialiser->thread);
    gp_mutex_unlock(&specialiser->runtime->lock);
    if (thread)
        g_thread_join(thread);
}

void gp_specialiser_free(gp_specialiser *specialiser) {
    g_free(specialiser);
}

gboolean gp_specialiser_wait(gp_specialiser *specialiser, GError **error) {
    if (!specialiser)
        return TRUE;
    plugin_runtime *runtime = specialiser->runtime;
    const gboolean wanted = gp_specialised_want_all(specialiser->gpu);
    GP_LOCK_SCOPE(&runtime->lock);
    if (wanted && !wake(specialiser, error))
        return FALSE;
    const guint64 asked = specialiser->asked;
    while (specialiser->thread && specialiser->served < asked && !runtime->stopping)
        g_cond_wait(&runtime->changed, &runtime->lock.mutex);
    return TRUE;
}
