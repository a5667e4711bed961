// Tries new plugins in another process, since a fault would end this one's use of the GPU.
#include "base/error.h"
#include "base/trace.h"
#include "device/gpu/gpu.h"
#include "model/settings.h"
#include "process/process.h"
#include "transaction/stages.h"
#include "transaction/trial_manifest.h"
#include "transaction/trial_plan.h"

#include <math.h>
#include <string.h>

#define FAILED "it failed its trial run: "
#define DEVICE_VARIABLE "GPUPLUG_TRIAL_DEVICE"

typedef struct run {
    plugin_runtime *runtime;
    const gp_model *draft;
    const gp_unit *unit;
    plugin_device device;
    gp_process *process;
    int attempts;
} run;

// Sends a request to the trial process. `output` may be NULL, and gets what the process printed
// meanwhile, if the reply has that.
static GVariant *call_helper(const run *r, GVariantDict *request, size_t milliseconds,
                             char **output, GError **error) {
    g_autoptr(GVariant) message = gp_message_end(request);
    g_autoptr(GVariant) reply = gp_process_call(r->process, message, milliseconds, 0, error);
    if (reply && output)
        *output = g_strdup(gp_get_text(reply, "output"));
    return reply && !gp_get_error(reply, "error", error) ? g_steal_pointer(&reply) : NULL;
}

// Whether the machine failed, and not the code.
static gboolean is_machines_failure(const GError *error) {
    const plugin_status status = gp_error_status(error);
    return status == PLUGIN_ERROR_NO_DEVICE || status == PLUGIN_ERROR_DRIVER ||
           status == PLUGIN_ERROR_TOOLCHAIN || status == PLUGIN_ERROR_SYSTEM;
}

// Starts the trial process. No plugin has run yet, so a failure is always the machine's.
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
    g_autoptr(GVariant) reply = call_helper(r, &request, toolchain->limits.compile_ms, NULL, error);
    if (!reply && !is_machines_failure(*error))
        (*error)->code = r->device == PLUGIN_DEVICE_GPU ? PLUGIN_ERROR_DRIVER : PLUGIN_ERROR_SYSTEM;
    return reply != NULL;
}

// Has the trial process load a manifest. With `hash`, the unit that it loads must be the very code
// that was prepared here.
static gboolean load(const run *r, const char *manifest, const char *const *programs,
                     const char *hash, GError **error) {
    GVariantDict request;
    g_variant_dict_init(&request, NULL);
    gp_put_text(&request, "manifest", manifest);
    gp_put_texts(&request, "programs", programs);
    gp_put_text(&request, "plugin", r->unit->source->name);
    g_autoptr(GVariant) reply =
        call_helper(r, &request, 2 * r->runtime->toolchain->limits.compile_ms, NULL, error);
    return reply &&
           (!hash || g_strcmp0(gp_get_text(reply, "hash"), hash) == 0 ||
            gp_fail(error, PLUGIN_ERROR_CONFLICT, "its files changed while it was being tried"));
}

static gboolean load_subject(const run *r, gboolean own_tests, GError **error) {
    g_autoptr(GPtrArray) programs = gp_strings_new();
    g_autofree char *manifest = gp_trial_subject(r->draft, r->unit, own_tests, programs);
    const gp_digest hash = gp_unit_code_hash(r->unit);
    return load(r, manifest, gp_strings_vector(programs), own_tests ? NULL : hash.text, error);
}

static gboolean is_expected(const gp_trial *trial, long double found) {
    return found == trial->expected || (isnan(found) && isnan(trial->expected)) ||
           (isfinite(trial->expected) &&
            fabsl(found - trial->expected) <= trial->tolerance * fmaxl(1, fabsl(trial->expected)));
}

static gboolean check_result(const gp_trial *trial, GVariant *reply, GError **error) {
    g_autoptr(GBytes) bytes = gp_get_bytes(reply, "result");
    g_autoptr(gp_value) found =
        gp_value_decode(g_bytes_get_data(bytes, NULL), &trial->result, NULL);
    if (is_expected(trial, g_array_index(found->numbers, long double, 0)))
        return TRUE;
    if (trial->self_test)
        return gp_fail(error, PLUGIN_ERROR_CHECK, "%s returned false", trial->label);
    g_autofree char *gave = gp_value_format(found, &trial->result);
    return gp_fail(error, PLUGIN_ERROR_CHECK, "%s gave a wrong value: %s, where %s was expected",
                   trial->label, gave, trial->expected_text);
}

// Adds a check's output as a note. Its lines are indented, so that a reader takes none of them for
// a diagnostic.
static void append_output(GError **error, const char *output) {
    enum { MOST_SHOWN = 4000 };
    const size_t skipped = strlen(output) - MIN(strlen(output), MOST_SHOWN);
    g_autoptr(GString) shown = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(output + skipped, "\n", 0);
    for (char **line = lines; *line; line++) {
        for (char *c = *line; *c; c++) {
            if (g_ascii_iscntrl(*c) && *c != '\t')
                *c = ' ';
        }
        g_string_append_printf(shown, "\n    %s", *line);
    }
    gp_error_note(error, NULL, "it printed%s:%s", skipped ? " more, which ends" : "", shown->str);
}

static gboolean try_one(const run *r, const gp_trial *trial, gboolean *answered, GError **error) {
    const size_t limit = r->runtime->toolchain->limits.trial_ms;
    GVariantDict request;
    g_variant_dict_init(&request, NULL);
    gp_put_text(&request, "checker", GP_CHECKER);
    gp_put_text(&request, "function", trial->function);
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = NULL;
    g_autoptr(GVariant) reply = call_helper(r, &request, limit, &output, &failure);
    *answered = reply != NULL;
    if (reply && check_result(trial, reply, error))
        return TRUE;
    g_autofree char *headline = failure ? gp_error_headline(failure) : NULL;
    if (gp_error_status(failure) == PLUGIN_ERROR_LIMIT)
        gp_fail(error, PLUGIN_ERROR_CHECK, "%s overran its time limit of %zu ms", trial->label,
                limit);
    else if (failure)
        gp_fail(error, PLUGIN_ERROR_CHECK, "%s %s: %s", trial->label,
                gp_error_status(failure) == PLUGIN_ERROR_CALL ? "failed" : "faulted", headline);
    if (output && *output)
        append_output(error, output);
    return FALSE;
}

// Keeps the first failure in `error`, and adds later ones as diagnostics of their own.
static void add_failure(const run *r, GError **error, GError *failure) {
    if (!*error) {
        *error = failure;
        return;
    }
    g_prefix_error(&failure, FAILED);
    gp_error_locate(&failure, GP_IN_FILE(gp_source_label(r->unit->source)));
    gp_error_join(error, failure);
    g_error_free(failure);
}

// Runs the trials from `*next` on in one process, until one fails in a way that may have ended it.
// That, and a failure to get as far as a trial, sets `failure`. Wrong values go to `error`.
static void try_in_one_process(run *r, const GArray *trials, guint *next, GError **failure,
                               GError **error) {
    if (!start(r, failure) || !load_subject(r, FALSE, failure))
        return;
    gboolean own_tests = FALSE;
    while (*next < trials->len) {
        const gp_trial *trial = &g_array_index(trials, gp_trial, *next);
        if (trial->own_test && !own_tests && !(own_tests = load_subject(r, TRUE, failure)))
            return;
        if (!load(r, trial->checker, NULL, NULL, failure))
            return;
        gboolean answered = FALSE;
        if (!try_one(r, trial, &answered, failure) && !answered)
            return;
        if (*failure)
            add_failure(r, error, g_steal_pointer(failure));
        ++*next;
    }
}

static gboolean try_on(run r, plugin_device device, const GArray *trials, GError **error) {
    r.device = device;
    for (guint next = 0; next < trials->len;) {
        GError *failure = NULL;
        try_in_one_process(&r, trials, &next, &failure, error);
        const gboolean again = failure && r.process && !gp_process_has_files(r.process) &&
                               ++r.attempts < GP_PROCESS_ATTEMPTS;
        g_clear_pointer(&r.process, gp_process_free);
        if (again) {
            g_error_free(failure);
        } else if (failure) {
            next = gp_error_status(failure) == PLUGIN_ERROR_CHECK ? next + 1 : trials->len;
            add_failure(&r, error, failure);
        }
    }
    return !*error;
}

static gboolean lacks_gpu(const GError *error) {
    return gp_error_status(error) == PLUGIN_ERROR_NO_DEVICE ||
           gp_error_status(error) == PLUGIN_ERROR_DRIVER;
}

// A runtime with no device tries what this machine allows, and says where that falls short.
static gboolean try_where_possible(run r, const GArray *trials, GError **error) {
    const gp_source *source = r.unit->source;
    g_autoptr(GError) on_gpu = NULL;
    if (try_on(r, PLUGIN_DEVICE_GPU, trials, &on_gpu))
        return TRUE;
    if (!lacks_gpu(on_gpu)) {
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

static gboolean choose_device(const plugin_runtime *runtime, plugin_device *device,
                              GError **error) {
    const char *chosen = g_getenv(DEVICE_VARIABLE);
    *device = chosen && *chosen ? PLUGIN_DEVICE_CPU : runtime->device->kind;
    return !chosen || !*chosen || g_str_equal(chosen, "cpu") ||
           gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                   DEVICE_VARIABLE " must be 'cpu' or empty, not '%.100s'", chosen);
}

static void explain_failure(GError **error) {
    // A fault is the trial process's, and leaves this runtime's device usable.
    if (gp_error_status(*error) == PLUGIN_ERROR_FAULT)
        (*error)->code = PLUGIN_ERROR_CHECK;
    if (lacks_gpu(*error)) {
        g_prefix_error(error, "its trial cannot run, since a second process cannot use the GPU: ");
        gp_error_note(error, NULL,
                      "that is so in the compute modes EXCLUSIVE_PROCESS and PROHIBITED "
                      "(see nvidia-smi -q -d COMPUTE), and when the GPU's memory is full");
        gp_error_note(error, NULL,
                      "set " DEVICE_VARIABLE "=cpu to run checks on the CPU twin, or take "
                      "them out of this load and run them beforehand with 'gpuplug check'");
    } else if (is_machines_failure(*error) || gp_error_status(*error) == PLUGIN_ERROR_UNSUPPORTED) {
        g_prefix_error(error, "its trial cannot run: ");
    } else {
        g_prefix_error(error, FAILED);
    }
}

static gboolean try_unit(const plugin_transaction *transaction, const gp_unit *unit,
                         GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GArray) trials = gp_trials_of(runtime->toolchain, transaction->draft, unit, error);
    if (!trials || !trials->len)
        return trials != NULL;
    GP_TRACE_SCOPE("trial", unit->source->name);
    const run r = {.runtime = runtime, .draft = transaction->draft, .unit = unit};
    plugin_device device = PLUGIN_DEVICE_NONE;
    if (!choose_device(runtime, &device, error))
        return FALSE;
    if (device == PLUGIN_DEVICE_NONE ? try_where_possible(r, trials, error)
                                     : try_on(r, device, trials, error))
        return TRUE;
    explain_failure(error);
    return FALSE;
}

static gboolean is_assigned(const plugin_transaction *transaction, const char *key) {
    GP_EACH(const gp_assignment, assignment, transaction->assignments) {
        if (g_str_equal(assignment->key, key))
            return TRUE;
    }
    return FALSE;
}

// Names the values from earlier changes with which a unit's checks ran. FALSE if there are none.
static gboolean note_set_values(const plugin_transaction *transaction, const gp_unit *unit,
                                GError **error) {
    g_autoptr(GPtrArray) keys = gp_trial_values(transaction->draft, unit);
    gboolean any = FALSE;
    for (guint i = 0; i < keys->len; i++) {
        if (is_assigned(transaction, keys->pdata[i]))
            continue;
        g_autofree char *name = gp_setting_name(keys->pdata[i]);
        g_autofree char *text =
            gp_value_text(g_hash_table_lookup(transaction->draft->values, keys->pdata[i]));
        gp_error_note(error, NULL,
                      "the checks ran with '%s' set to %.200s; a watched edit is tried again once "
                      "that is changed or cleared",
                      name, text);
        any = TRUE;
    }
    return any;
}

gboolean gp_stage_trial(plugin_transaction *transaction, GError **error) {
    const GPtrArray *order = transaction->draft->order;
    for (guint i = 1; i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        gp_change *author = gp_author_of(transaction, unit->source->name);
        // A version that is rolled back to has had its trial, as has one in an earlier draft.
        if (!author || author->kind != GP_CHANGE_LOAD ||
            !g_hash_table_add(transaction->tried, author))
            continue;
        g_autoptr(GError) failure = NULL;
        if ((*error && author->optional) || try_unit(transaction, unit, &failure))
            continue;
        gp_error_locate(&failure, GP_IN_FILE(gp_source_label(unit->source)));
        author->values_failed = gp_error_status(failure) == PLUGIN_ERROR_CHECK &&
                                note_set_values(transaction, unit, &failure);
        gp_blame(author, &failure);
        if (*error)
            gp_error_join(error, failure);
        else
            *error = g_error_copy(failure);
        // The draft is made again without an optional change. Otherwise one error tells of all.
        if (author->optional || gp_error_status(failure) != PLUGIN_ERROR_CHECK)
            break;
    }
    return !*error;
}
