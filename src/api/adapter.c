// What a library needs to run a program's own device code through gpuplug.
#include "api/kernel_handle.h"
#include "background/inliner.h"
#include "background/specialiser.h"
#include "background/watcher.h"
#include "base/escape.h"
#include "base/sized.h"
#include "device/gpu/launch.h"
#include "device/gpu/module.h"
#include "live/durable.h"
#include "toolchain/program.h"
#include "transaction/transaction.h"

static gboolean adopt_module(plugin_runtime *runtime, CUmodule module, GError **error) {
    gp_gpu *gpu = gp_require_gpu(runtime, "a program's module", error);
    CUmodule known = NULL;
    if (!gpu)
        return FALSE;
    gpu->addresses_shared = true;
    return atomic_compare_exchange_strong(&gpu->program, &known, module) || known == module ||
           gp_fail(error, PLUGIN_ERROR_CONFLICT, "this runtime has another program's module");
}

plugin_status plugin_transaction_load_program(plugin_transaction *transaction, const char *path,
                                              const plugin_program_options *options,
                                              plugin_error **error) {
    GP_REQUIRE(transaction != NULL && transaction->state == GP_STATE_OPEN && path != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    plugin_runtime *runtime = transaction->runtime;
    GError *failure = NULL;
    plugin_program_options own;
    if (gp_sized_read(&own, sizeof own, options, "plugin_program_options", &failure) &&
        (!own.module || adopt_module(runtime, own.module, &failure)))
        gp_read_program(runtime->toolchain, path, own.fatbins, transaction->changes, &failure);
    return gp_finish_call(runtime, failure, error);
}

static gboolean was_taken(plugin_runtime *runtime, const char *symbol) {
    GP_LOCK_SCOPE(&runtime->lock);
    GP_EACH_VALUE(const gp_unit, unit, runtime->model->units) {
        const gp_program_object *object = unit->source->program;
        if (object && g_strv_contains((const char *const *)object->kernels, symbol))
            return TRUE;
    }
    return FALSE;
}

plugin_status plugin_program_kernel(plugin_runtime *runtime, const char *symbol,
                                    plugin_kernel **kernel, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && symbol != NULL && kernel != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    *kernel = NULL;
    return was_taken(runtime, symbol) ? plugin_kernel_get(runtime, symbol, kernel, error)
                                      : gp_finish(NULL, error);
}

bool plugin_has_module(plugin_runtime *runtime, const struct CUmod_st *module) {
    return runtime && !gp_is_inherited(runtime) && runtime->device->kind == PLUGIN_DEVICE_GPU &&
           gp_module_is_loaded((gp_gpu *)runtime->device, module);
}

struct plugin_work {
    gp_submission submission;
    gboolean in_stream;
    GError **error;
    GSList *first_launches; // the functions that it has asked for and that have not run yet
};

typedef struct request {
    plugin_runtime *runtime;
    plugin_stream stream;
    plugin_work_callback callback;
    void *user;
} request;

static gboolean run_request(const void *data, GError **error) {
    const request *r = data;
    gp_gpu *gpu = (gp_gpu *)r->runtime->device;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only compared
    const gboolean in_stream = r->stream != PLUGIN_NO_STREAM;
    plugin_work work = {{.module = gp_live_module(gpu)}, in_stream, error, NULL};
    const gboolean begun = in_stream
                               ? gp_submission_begin_any(&work.submission, gpu, r->stream, error) &&
                                     gp_check_bad_calls(r->runtime, error)
                               : gp_context_enter(&work.submission.scope, gpu, TRUE, error);
    const gboolean launched = begun && r->callback(&work, r->user);
    if (G_UNLIKELY(work.first_launches)) {
        for (const GSList *each = work.first_launches; launched && each; each = each->next)
            gp_note_first_launch(gpu, each->data);
        g_slist_free(work.first_launches);
    }
    gp_submission_end(&work.submission);
    return !*error;
}

plugin_status plugin_submit(plugin_runtime *runtime, plugin_stream stream,
                            plugin_work_callback callback, void *user, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && callback != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    gp_device *device = runtime->device;
    GError *failure = NULL;
    if (G_LIKELY(device->kind == PLUGIN_DEVICE_GPU && !device->fault) ||
        gp_require_gpu(runtime, "submitting work", &failure))
        gp_device_submit(device, run_request, &(request){runtime, stream, callback, user},
                         &failure);
    return gp_finish_call(runtime, failure, error);
}

static CUfunction choose_function(plugin_work *work, const plugin_kernel *kernel, gboolean once) {
    gp_submission *submission = &work->submission;
    if (!work->in_stream)
        return gp_kernel_function(kernel->kernel, &submission->scope, work->error);
    if (!gp_submission_join_capture(submission, work->error))
        return NULL;
    if (submission->capture)
        submission->capture->adopted = true;
    return gp_kernel_begin_launch(kernel->kernel, submission, once, &work->first_launches,
                                  work->error);
}

struct CUfunc_st *plugin_work_function(plugin_work *work, plugin_kernel *kernel) {
    return choose_function(work, kernel, FALSE);
}

struct CUfunc_st *plugin_work_launch_function(plugin_work *work, plugin_kernel *kernel) {
    return choose_function(work, kernel, TRUE);
}

bool plugin_work_park(plugin_work *work) {
    return gp_context_require_parked(work->submission.scope.gpu, work->error);
}

bool plugin_work_retain(plugin_work *work, struct CUgraph_st *graph) {
    gp_submission *submission = &work->submission;
    gp_capture *capture =
        gp_relax_capture_mode(&submission->scope, work->error)
            ? gp_capture_retain(submission->scope.gpu, submission->module, graph, work->error)
            : NULL;
    if (capture)
        capture->adopted = true;
    return capture != NULL;
}

uint64_t plugin_work_generation(const plugin_work *work) {
    return work->submission.module->generation.number;
}

plugin_status plugin_check_work(plugin_runtime *runtime, plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_check_finished_work(runtime, &failure);
    return gp_finish_call(runtime, failure, error);
}

void plugin_runtime_stop(plugin_runtime *runtime) {
    if (!runtime || gp_is_inherited(runtime))
        return;
    gp_runtime_stop(runtime);
    gp_watcher_join(runtime->watcher);
    gp_inliner_join(runtime->inliner);
    gp_specialiser_join(runtime->specialiser);
    gp_record_at_end(runtime);
}

plugin_status plugin_fail(plugin_status status, const char *message, plugin_error **error) {
    GP_REQUIRE(status != PLUGIN_OK && message != NULL, error);
    GError *failure = NULL;
    gp_fail(&failure, status, "%s", message);
    return gp_finish(failure, error);
}

// What goes in front of an event's message. A warning has its word already, and so has an error in
// a file, after its place.
static const char *label_for(const plugin_event *event) {
    if (event->kind != PLUGIN_EVENT_ERROR)
        return event->kind == PLUGIN_EVENT_FAULT  ? "fault: "
               : event->kind == PLUGIN_EVENT_HELD ? "warning: "
                                                  : "";
    for (size_t i = 0; plugin_error_diagnostic(event->error, i); i++) {
        const plugin_diagnostic *diagnostic = plugin_error_diagnostic(event->error, i);
        if (diagnostic->file && diagnostic->severity == PLUGIN_SEVERITY_ERROR)
            return "";
    }
    return "error: ";
}

char *plugin_event_format(const plugin_event *event) {
    if (event->kind == PLUGIN_EVENT_PROGRESS)
        return NULL;
    g_autofree char *safe = gp_escape(event->message, "\n    ");
    g_autofree char *origin = event->origin ? gp_escape(event->origin, "\n    ") : NULL;
    return g_strconcat("gpuplug: ", label_for(event), safe, origin ? "\n    from " : NULL, origin,
                       NULL); // g_malloc() is malloc()
}
