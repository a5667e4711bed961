// Compiles a transaction's loads, side by side, and its template instances.
#include "base/error.h"
#include "base/path.h"
#include "base/thread.h"
#include "base/trace.h"
#include "model/unpack.h"
#include "state/state.h"
#include "transaction/stages.h"
#include "transaction/template_instance.h"

typedef struct job {
    plugin_transaction *transaction;
    GHashTable *interfaces; // as they will be after the commit
    GArray *loads;          // the indices of the changes
    gp_mutex progress_lock;
    size_t done;
} job;

// Adds what the compiler cannot know of why it failed.
static void explain_failure(const gp_change *change, const gp_source *source, GError **error) {
    const gp_path_kind kind = change->path ? gp_path_kind_of(change->path) : GP_PATH_PLUGIN;
    if (kind != GP_PATH_PLUGIN && gp_error_status(*error) == PLUGIN_ERROR_SOURCE) {
        g_clear_error(error);
        gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(change->path),
                   "this is a %s, not a regular file of source code",
                   kind == GP_PATH_MANIFEST ? "manifest" : "directory");
        gp_error_note(error, NULL, "plugin_watch() and plugin_transaction_load_path() take those");
    }
    for (guint i = 0; source && i < source->interfaces->len; i++) {
        const gp_interface *interface = source->interfaces->pdata[i];
        const char *header = interface->options->header;
        if (header && !g_file_test(header, G_FILE_TEST_EXISTS))
            gp_error_note(error, interface->origin,
                          "the header of the interface '%s', %s, does not exist", interface->name,
                          header);
    }
}

// A state directory needs every header as it was read, so one that is saved meanwhile means another
// compile.
static gp_unit *compile_and_archive(plugin_runtime *runtime, gp_change *change, gp_source *source,
                                    const gp_unit *before, GError **error) {
    enum { MOST_ATTEMPTS = 3 };
    for (int attempt = 1;; attempt++) {
        g_clear_pointer(&change->inputs, g_array_unref);
        g_autoptr(gp_unit) unit =
            gp_unit_compile(runtime->toolchain, source, &change->inputs, error);
        if (!unit || source->program)
            return g_steal_pointer(&unit);
        unit->archive =
            gp_archive_of(source, unit->object->inputs, unit->hash, before ? before->archive : NULL,
                          runtime->toolchain->limits.source_bytes);
        const char *gap = runtime->state ? gp_archive_gap(unit->archive) : NULL;
        if (!gap)
            return g_steal_pointer(&unit);
        if (attempt == MOST_ATTEMPTS) {
            gp_fail_at(error, PLUGIN_ERROR_BUSY, GP_IN_FILE(gap),
                       "this keeps changing, so it cannot be recorded");
            return NULL;
        }
    }
}

static gp_unit *compile_load(const job *j, gp_change *change, const gp_unit *before,
                             GError **error) {
    plugin_runtime *runtime = j->transaction->runtime;
    g_autoptr(gp_source) source =
        gp_source_new(change, j->interfaces, &runtime->toolchain->limits, error);
    g_clear_pointer(&change->inputs, g_array_unref);
    gp_unit *unit = source ? compile_and_archive(runtime, change, source, before, error) : NULL;
    if (!unit)
        explain_failure(change, source, error);
    return unit;
}

// The version that a rollback returns to, if the runtime does not have it compiled; otherwise NULL.
static const gp_version *version_to_compile(const gp_model *model, const gp_change *change) {
    if (change->kind != GP_CHANGE_ROLLBACK)
        return NULL;
    const gp_history *history = g_hash_table_lookup(model->histories, change->name);
    const gp_unit *live = g_hash_table_lookup(model->units, change->name);
    const gp_unit *previous = g_hash_table_lookup(model->previous, change->name);
    const unsigned number = change->version || !history ? change->version : history->previous;
    return (live && live->version == number) || (previous && previous->version == number)
               ? NULL
               : gp_history_find(history, number);
}

static gp_unit *compile_version(plugin_runtime *runtime, const gp_version *version,
                                GError **error) {
    const gp_state *state = runtime->state;
    gp_unit *unit = gp_archive_compile(version->archive, runtime->toolchain,
                                       state ? gp_state_scratch(state) : g_get_tmp_dir(), error);
    if (unit)
        unit->version = version->number;
    return unit;
}

static gp_unit *compile(const job *j, gp_change *change, GError **error) {
    GP_TRACE_SCOPE("compile", change->name);
    plugin_runtime *runtime = j->transaction->runtime;
    g_autoptr(gp_unit) before = gp_copy_live_unit(runtime, change->name);
    const gp_version *version = version_to_compile(runtime->model, change);
    gp_unit *unit =
        version ? compile_version(runtime, version, error) : compile_load(j, change, before, error);
    if (unit && before && unit->source->dispatcher)
        gp_keep_template_instances(unit, before, runtime->toolchain);
    return unit;
}

static void compile_one(guint position, void *data) {
    job *j = data;
    const guint index = g_array_index(j->loads, guint, position);
    gp_change *change = j->transaction->changes->pdata[index];
    g_autoptr(GError) failure = NULL;
    j->transaction->units->pdata[index] = compile(j, change, &failure);
    change->compile_failed = failure != NULL;
    // Compiled code with nothing to export may lie in a directory for another reason.
    change->optional |= change->in_directory && gp_is_compiled(change->path, NULL) &&
                        gp_error_status(failure) == PLUGIN_ERROR_NOT_FOUND;
    gp_blame(change, &failure);

    GP_LOCK_SCOPE(&j->progress_lock);
    g_autofree char *message = g_strdup_printf("compiled %zu of %u", ++j->done, j->loads->len);
    gp_emit_event(j->transaction->runtime,
                  &(plugin_event){PLUGIN_EVENT_PROGRESS, change->name, message, .done = j->done,
                                  .total = j->loads->len});
}

static GHashTable *coming_interfaces(const plugin_transaction *transaction) {
    GHashTable *interfaces =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)gp_interface_unref);
    GP_EACH_VALUE(gp_interface, interface, transaction->runtime->model->interfaces)
        g_hash_table_replace(interfaces, interface->name, g_atomic_rc_box_acquire(interface));
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        gp_interface *interface = change->interface ? gp_interface_new(change) : NULL;
        if (interface)
            g_hash_table_replace(interfaces, interface->name, interface);
        else if (change->kind == GP_CHANGE_INTERFACE)
            g_hash_table_remove(interfaces, change->name);
    }
    return interfaces;
}

// Refuses the loads past the limit on plugins before they cost any time.
static void apply_plugin_limit(const plugin_transaction *transaction) {
    const plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH_VALUE(const gp_unit, unit, runtime->model->units) {
        if (!unit->source->dispatcher)
            g_hash_table_add(names, unit->source->name);
    }
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (change->kind == GP_CHANGE_UNLOAD)
            g_hash_table_remove(names, change->name);
    }
    for (guint i = 0; i < transaction->changes->len; i++) {
        gp_change *change = transaction->changes->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (change->kind == GP_CHANGE_LOAD && g_hash_table_add(names, change->name) &&
            g_hash_table_size(names) > runtime->toolchain->limits.plugins)
            gp_fail_at(&failure, PLUGIN_ERROR_LIMIT,
                       GP_IN_FILE(change->path ? change->path : change->name),
                       "the runtime is at its limit of %zu plugins",
                       runtime->toolchain->limits.plugins);
        gp_blame(change, &failure);
    }
}

// One error tells of all the files that are broken, as a build would.
static gboolean none_required_failed(const plugin_transaction *transaction, GError **error) {
    enum { MOST_REPORTED = 20 };
    guint count = 0;
    for (guint i = 0; i < transaction->changes->len && count < MOST_REPORTED; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        if (!change->error || change->optional)
            continue;
        if (count++)
            gp_error_join(error, change->error);
        else
            g_propagate_error(error, g_error_copy(change->error));
    }
    return count == 0;
}

static void compile_template_instances(plugin_transaction *transaction) {
    for (guint i = 0; i < transaction->changes->len; i++) {
        gp_change *change = transaction->changes->pdata[i];
        if (change->kind == GP_CHANGE_TEMPLATE_INSTANCE)
            transaction->units->pdata[i] = gp_compile_template_instance(
                transaction->runtime, change->name, change->text, &change->error);
    }
}

gboolean gp_stage_compile(plugin_transaction *transaction, GError **error) {
    const GPtrArray *changes = transaction->changes;
    for (guint i = 0; i < changes->len; i++)
        g_clear_error(&((gp_change *)changes->pdata[i])->error);
    apply_plugin_limit(transaction);
    if (!none_required_failed(transaction, error))
        return FALSE;

    g_autoptr(GHashTable) interfaces = coming_interfaces(transaction);
    g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < changes->len; i++) {
        const gp_change *change = changes->pdata[i];
        if (!change->error &&
            (change->options || version_to_compile(transaction->runtime->model, change)))
            g_array_append_val(loads, i);
    }
    g_ptr_array_set_size(transaction->units, (int)changes->len);
    job j = {.transaction = transaction, .interfaces = interfaces, .loads = loads};
    gp_mutex_init(&j.progress_lock, GP_RANK_PROGRESS);
    gp_parallel(loads->len, transaction->runtime->toolchain->limits.workers, compile_one, &j);
    gp_mutex_clear(&j.progress_lock);
    compile_template_instances(transaction);
    return none_required_failed(transaction, error);
}
