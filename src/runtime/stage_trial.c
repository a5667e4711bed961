// Tries new plugins in another process, since a fault would end this one's use of the GPU.
#include "base/error.h"
#include "device/gpu.h"
#include "process/process.h"
#include "runtime/transaction.h"
#include "runtime/trial_manifest.h"
#include "runtime/trial_plan.h"

#include <math.h>
#include <string.h>

typedef struct run {
    plugin_runtime *runtime;
    const gp_model *draft;
    const gp_unit *unit;
    plugin_device device;
    gp_process *process;
    int attempts;
} run;

static GVariant *ask(const run *r, GVariantDict *request, size_t milliseconds, GError **error) {
    g_autoptr(GVariant) message = gp_message_end(request);
    g_autoptr(GVariant) reply = gp_process_call(r->process, message, milliseconds, 0, error);
    if (reply && gp_get_number(reply, "status")) {
        gp_fail(error, (plugin_status)gp_get_number(reply, "status"), "%s",
                gp_get_text(reply, "message"));
        return NULL;
    }
    return g_steal_pointer(&reply);
}

static gboolean start(run *r, GError **error) {
    const gp_toolchain *toolchain = r->runtime->toolchain;
    const gp_device *device = r->runtime->device;
    r->process = gp_process_start("gpuplug-trial", error);
    if (!r->process)
        return FALSE;
    g_autoptr(GBytes) limits = g_bytes_new_static(&toolchain->limits, sizeof toolchain->limits);
    GVariantDict request;
    g_variant_dict_init(&request, NULL);
    gp_put_number(&request, "device", r->device);
    gp_put_number(&request, "ordinal",
                  (guint64)(device->kind == PLUGIN_DEVICE_GPU ? ((const gp_gpu *)device)->ordinal
                                                              : r->runtime->options.ordinal));
    gp_put_text(&request, "architecture", toolchain->architecture);
    gp_put_text(&request, "cache", r->runtime->cache_directory);
    gp_put_bytes(&request, "limits", limits);
    g_autoptr(GVariant) reply = ask(r, &request, toolchain->limits.compile_ms, error);
    return reply != NULL;
}

// With `hash`, the unit that it loads must be the very code that was prepared here.
static gboolean load(const run *r, const char *manifest, const char *hash, GError **error) {
    GVariantDict request;
    g_variant_dict_init(&request, NULL);
    gp_put_text(&request, "manifest", manifest);
    gp_put_text(&request, "plugin", r->unit->source->name);
    g_autoptr(GVariant) reply =
        ask(r, &request, 2 * r->runtime->toolchain->limits.compile_ms, error);
    return reply &&
           (!hash || g_strcmp0(gp_get_text(reply, "hash"), hash) == 0 ||
            gp_fail(error, PLUGIN_ERROR_CONFLICT, "its files changed while it was being tried"));
}

static gboolean load_subject(const run *r, gboolean own_tests, GError **error) {
    g_autofree char *manifest = gp_trial_subject(r->draft, r->unit, own_tests);
    const gp_digest hash = gp_unit_code_hash(r->unit);
    return load(r, manifest, own_tests ? NULL : hash.text, error);
}

static gboolean is_expected(const gp_trial *trial, double found) {
    return found == trial->expected || (isnan(found) && isnan(trial->expected)) ||
           (isfinite(trial->expected) &&
            fabs(found - trial->expected) <= trial->tolerance * fmax(1, fabs(trial->expected)));
}

static char *show(double number) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(digits, sizeof digits, "%.9g", number));
}

static gboolean try_one(const run *r, const gp_trial *trial, GError **error) {
    const size_t limit = r->runtime->toolchain->limits.trial_ms;
    GVariantDict request;
    g_variant_dict_init(&request, NULL);
    gp_put_text(&request, "checker", GP_CHECKER);
    gp_put_text(&request, "function", trial->function);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GVariant) reply = ask(r, &request, limit, &failure);
    double found = 0;
    if (reply && g_variant_lookup(reply, "result", "d", &found) && is_expected(trial, found))
        return TRUE;
    if (gp_error_status(failure) == PLUGIN_ERROR_LIMIT)
        return gp_fail(error, PLUGIN_ERROR_CHECK, "%s overran its time limit of %zu ms",
                       trial->label, limit);
    if (failure)
        return gp_fail(error, PLUGIN_ERROR_CHECK, "%s %s: %.*s", trial->label,
                       gp_error_status(failure) == PLUGIN_ERROR_CALL ? "failed" : "faulted",
                       (int)strcspn(failure->message, "\n"), failure->message);
    if (trial->self_test)
        return gp_fail(error, PLUGIN_ERROR_CHECK, "%s returned false", trial->label);
    g_autofree char *gave = show(found);
    g_autofree char *expected = show(trial->expected);
    return gp_fail(error, PLUGIN_ERROR_CHECK, "%s gave a wrong value: %s, where %s was expected",
                   trial->label, gave, expected);
}

static gboolean try_on(run r, plugin_device device, const GArray *trials, GError **error) {
    r.device = device;
    gboolean passed = start(&r, error) && load_subject(&r, FALSE, error);
    gboolean own_tests = FALSE;
    GP_EACH(const gp_trial, trial, trials) {
        if (passed && trial->own_test && !own_tests)
            passed = own_tests = load_subject(&r, TRUE, error);
        passed = passed && load(&r, trial->checker, NULL, error) && try_one(&r, trial, error);
    }
    const gboolean again = !passed && r.process && !gp_process_has_files(r.process) &&
                           ++r.attempts < GP_PROCESS_ATTEMPTS;
    gp_process_free(r.process);
    if (again)
        g_clear_error(error);
    return again ? try_on(r, device, trials, error) : passed;
}

// A runtime with no device tries what this machine allows, and says where that falls short.
static gboolean try_where_possible(run r, const GArray *trials, GError **error) {
    const gp_source *source = r.unit->source;
    g_autoptr(GError) on_gpu = NULL;
    if (try_on(r, PLUGIN_DEVICE_GPU, trials, &on_gpu))
        return TRUE;
    if (gp_error_status(on_gpu) != PLUGIN_ERROR_NO_DEVICE &&
        gp_error_status(on_gpu) != PLUGIN_ERROR_DRIVER) {
        g_propagate_error(error, g_steal_pointer(&on_gpu));
        return FALSE;
    }
    g_autoptr(GError) on_cpu = NULL;
    if (!try_on(r, PLUGIN_DEVICE_CPU, trials, &on_cpu) &&
        gp_error_status(on_cpu) != PLUGIN_ERROR_UNSUPPORTED &&
        gp_error_status(on_cpu) != PLUGIN_ERROR_TOOLCHAIN) {
        g_propagate_error(error, g_steal_pointer(&on_cpu));
        return FALSE;
    }
    gp_emit(r.runtime, PLUGIN_EVENT_WARNING, source->name,
            "%s: warning: its checks could not be run on a GPU (%s), %s", gp_source_label(source),
            on_gpu->message, on_cpu ? "nor on the CPU" : "but passed on the CPU twin");
    return TRUE;
}

static gboolean try_unit(const plugin_transaction *transaction, const gp_unit *unit,
                         GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GArray) trials = gp_trials_of(runtime->toolchain, transaction->draft, unit, error);
    if (!trials || !trials->len)
        return trials != NULL;
    const run r = {.runtime = runtime, .draft = transaction->draft, .unit = unit};
    if (runtime->device->kind == PLUGIN_DEVICE_NONE
            ? try_where_possible(r, trials, error)
            : try_on(r, runtime->device->kind, trials, error))
        return TRUE;
    // It is the other process's device that faulted.
    if (gp_error_status(*error) == PLUGIN_ERROR_FAULT)
        (*error)->code = PLUGIN_ERROR_CHECK;
    g_prefix_error(error, "it failed its trial run: ");
    return FALSE;
}

gboolean gp_stage_trial(plugin_transaction *transaction, GError **error) {
    const GPtrArray *order = transaction->draft->order;
    for (guint i = 1; i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        gp_change *author = gp_author_of(transaction, unit->source->name);
        // What is rolled back to has passed before, and so has what an earlier attempt tried.
        if (!author || author->kind != GP_CHANGE_LOAD ||
            !g_hash_table_add(transaction->tried, author))
            continue;
        if (!try_unit(transaction, unit, error)) {
            g_prefix_error(error, "%s: error: ", gp_source_label(unit->source));
            return gp_blame(author, error);
        }
    }
    return TRUE;
}
