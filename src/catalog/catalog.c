// Follows one path: chooses the plan to compare, and offers the differences as a batch.
#include "catalog/record.h"

#include "base/containers.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/trouble.h"
#include "catalog/manifest.h"
#include "catalog/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// A scan is discarded if files were written during it, but only this many times in a row.
enum { MOST_DISCARDS = 3 };

static void free_source(void *data) {
    gp_watched_source *source = data;
    g_free(source->name);
    g_free(source->path);
    gp_replace_inputs(&source->inputs, NULL);
    gp_replace_inputs(&source->live_inputs, NULL);
    g_clear_error(&source->failure);
    gp_pairs_free(source->variables);
    g_free(source);
}

static gp_plan *parse(const gp_catalog *catalog, const char *text, GError **error) {
    g_autofree char *directory = g_path_get_dirname(catalog->path);
    return gp_manifest_parse(text, catalog->path, directory, catalog->options, &catalog->limits,
                             error);
}

// The plan in force at the start. With none yet, or a remembered one, the files are an edit of it.
static gp_plan *first_plan(const gp_catalog *catalog) {
    gp_plan *plan = catalog->text ? parse(catalog, catalog->text, NULL)
                    : catalog->resumed && catalog->kind != GP_PATH_MANIFEST
                        ? gp_plan_of_path(catalog->kind, catalog->path, catalog->options, NULL)
                        : NULL;
    return plan ? plan : gp_plan_new();
}

static gboolean set_up(gp_catalog *catalog, const plugin_watch_options *given, unsigned rescan_ms,
                       GError **error) {
    plugin_watch_options options;
    if (!gp_sized_read(&options, sizeof options, given, "plugin_watch_options", error))
        return FALSE;
    if (access(catalog->path, F_OK) == 0)
        catalog->kind = gp_path_kind_of(catalog->path);
    else if (!catalog->resumed)
        return gp_fail_errno_in(error, errno, catalog->path, "cannot watch it");
    catalog->keep_removed = options.keep_removed;
    catalog->options = gp_options_copy(&gp_load_options, options.load, NULL, error);
    if (!catalog->options)
        return FALSE;
    catalog->plan = first_plan(catalog);
    if (catalog->kind != GP_PATH_MANIFEST) {
        catalog->edit.plan = gp_plan_of_path(catalog->kind, catalog->path, catalog->options, error);
        if (!catalog->edit.plan)
            return FALSE;
    }
    catalog->notifier = gp_notifier_new(rescan_ms, error);
    if (!catalog->notifier)
        return FALSE;
    catalog->files = gp_files_new(catalog->notifier);
    gp_notifier_wake(catalog->notifier, 0);
    return TRUE;
}

gp_catalog *gp_catalog_new(const char *path, const plugin_watch_options *options,
                           const plugin_limits *limits, unsigned rescan_ms, json_t *memory,
                           GError **error) {
    if (!gp_check_path(path, error))
        return NULL;
    gp_catalog *catalog = g_new0(gp_catalog, 1);
    catalog->path = gp_absolute_path(path, NULL);
    catalog->limits = *limits;
    catalog->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_source);
    catalog->told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    catalog->missing = g_ptr_array_new();
    catalog->resumed = gp_memory_read(memory, catalog->path, limits->source_bytes, catalog->sources,
                                      &catalog->kind, &catalog->text);
    if (!set_up(catalog, options, rescan_ms, error))
        g_clear_pointer(&catalog, gp_catalog_free);
    return catalog;
}

void gp_catalog_free(gp_catalog *catalog) {
    if (!catalog)
        return;
    g_ptr_array_unref(catalog->missing);
    g_hash_table_unref(catalog->told);
    g_hash_table_unref(catalog->sources);
    g_clear_pointer(&catalog->names, g_hash_table_unref);
    gp_edit_clear(&catalog->edit);
    g_clear_pointer(&catalog->plan, gp_plan_free);
    g_clear_pointer(&catalog->files, gp_files_free);
    g_clear_pointer(&catalog->notifier, gp_notifier_free);
    gp_options_free(&gp_load_options, catalog->options);
    g_free(catalog->text);
    g_free(catalog->path);
    g_free(catalog);
}

gboolean gp_catalog_is_resumed(const gp_catalog *catalog) {
    return catalog->resumed;
}

char *gp_catalog_memory_key(const char *path) {
    g_autofree char *absolute = gp_absolute_path(path, NULL);
    return gp_memory_key(absolute);
}

json_t *gp_catalog_remember(const gp_catalog *catalog, const gp_batch *batch) {
    const gp_comparison *c = batch->next;
    return gp_memory_write(catalog->path, catalog->kind,
                           c->previous ? catalog->edit.text : catalog->text, c);
}

const char *gp_catalog_path(const gp_catalog *catalog) {
    return catalog->path;
}

void gp_catalog_wake(gp_catalog *catalog) {
    gp_notifier_wake(catalog->notifier, 0);
}

int gp_catalog_fd(const gp_catalog *catalog) {
    return gp_notifier_fd(catalog->notifier);
}

gboolean gp_catalog_due(gp_catalog *catalog) {
    return gp_notifier_due(catalog->notifier);
}

void gp_catalog_runtime_changed(gp_catalog *catalog) {
    catalog->retries.runtime_changes++;
    if (catalog->retries.awaits_runtime_change)
        gp_notifier_wake(catalog->notifier, 0);
    catalog->retries.awaits_runtime_change = FALSE;
}

gboolean gp_catalog_awaits_runtime_change(const gp_catalog *catalog) {
    return catalog->retries.awaits_runtime_change;
}

// Brings the edit up to date with the manifest's file.
static void read_manifest(gp_catalog *catalog, const gp_file *file) {
    gp_edit *e = &catalog->edit;
    if (g_str_equal(file->version.text, e->version.text))
        return;
    gp_edit_clear(e);
    if (catalog->started &&
        (!file->exists || g_str_equal(file->version.text, catalog->version.text)))
        return;
    e->version = file->version;
    e->text = g_strdup(file->text);
    if (file->text)
        e->plan = parse(catalog, file->text, &e->problem);
    else if (file->error)
        e->problem = g_error_copy(file->error);
    else
        gp_fail_at(&e->problem, PLUGIN_ERROR_SOURCE, GP_IN_FILE(catalog->path),
                   "this is a directory");
}

static gp_comparison *compare_plan(gp_catalog *catalog, gp_plan *plan, gboolean retrying) {
    return gp_compare(&(gp_comparison){
        .files = catalog->files,
        .sources = catalog->sources,
        .plan = plan,
        .previous = plan == catalog->plan ? NULL : catalog->plan,
        .source_bytes = catalog->limits.source_bytes,
        .retries = catalog->retries,
        .retrying = retrying,
        .keep_removed = catalog->keep_removed,
        .lone = catalog->kind == GP_PATH_PLUGIN,
    });
}

// Retries are offered only in a batch with no fresh changes. If a batch fails with no change to
// blame, the fresh ones would fail with them.
static gp_comparison *compare_plan_in_force(gp_catalog *catalog) {
    g_autoptr(gp_comparison) c = compare_plan(catalog, catalog->plan, FALSE);
    if (c->changes->len || !c->retries.any_due)
        return g_steal_pointer(&c);
    return compare_plan(catalog, catalog->plan, TRUE);
}

static gboolean is_edit_due(gp_catalog *catalog) {
    gp_edit *e = &catalog->edit;
    if (!e->blamed)
        return e->plan != NULL;
    const gp_freshness files =
        gp_files_compare(catalog->files, e->blamed, catalog->limits.source_bytes);
    if (files == GP_INPUTS_CHANGED)
        gp_edit_forget_attempts(e);
    return files == GP_INPUTS_CHANGED ||
           (files == GP_INPUTS_SAME && gp_retry_due(&e->retry, &catalog->retries));
}

// Compares an edited manifest with the plan in force. NULL unless there is an edit to offer now.
static gp_comparison *compare_edit(gp_catalog *catalog) {
    gp_edit *e = &catalog->edit;
    if (!is_edit_due(catalog))
        return NULL;
    g_autoptr(gp_comparison) c = compare_plan(catalog, e->plan, FALSE);
    for (guint i = 0; e->reported && i < c->offers->len; i++) {
        const gp_offer *offer = c->offers->pdata[i];
        if (!offer->change->reported)
            offer->change->reported =
                GPOINTER_TO_UINT(g_hash_table_lookup(e->reported, offer->key));
    }
    g_clear_error(&e->problem);
    gp_replace_inputs(&e->blamed, NULL);
    e->problem = g_steal_pointer(&c->obstacle);
    return e->problem || c->postponed ? NULL : g_steal_pointer(&c);
}

static gp_comparison *scan(gp_catalog *catalog) {
    const gp_file *manifest =
        catalog->kind == GP_PATH_MANIFEST
            ? gp_files_look(catalog->files, catalog->path, catalog->limits.manifest_bytes)
            : NULL;
    const gboolean busy = manifest && manifest->busy;
    if (manifest && !busy)
        read_manifest(catalog, manifest);
    catalog->retries = (gp_retry_poll){.runtime_changes = catalog->retries.runtime_changes};
    gp_comparison *c = busy ? NULL : compare_edit(catalog);
    if (!c)
        c = compare_plan_in_force(catalog);
    catalog->retries = c->retries;
    if (c->retries.delay)
        gp_notifier_wake(catalog->notifier, c->retries.delay);
    const GError *problem = catalog->edit.problem;
    if (problem) {
        g_autofree char *both = g_strconcat(catalog->edit.version.text, problem->message, NULL);
        const gp_digest version = gp_digest_of(both, strlen(both));
        gp_comparison_add_notice(c, catalog->path, &version, problem);
    } else if (manifest && !busy && !manifest->exists) {
        gp_comparison_add_notice(c, catalog->path, NULL, NULL);
    }
    return c;
}

static void report_new_notices(gp_catalog *catalog, const gp_comparison *c, gp_batch *batch) {
    g_autoptr(GHashTable) earlier = catalog->told;
    catalog->told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < c->notices->len; i++) {
        gp_notice *notice = c->notices->pdata[i];
        if (!g_hash_table_add(catalog->told, g_strdup(notice->key)) ||
            g_hash_table_contains(earlier, notice->key))
            continue;
        if (notice->problem)
            g_ptr_array_add(batch->problems, g_steal_pointer(&notice->problem));
        else
            g_ptr_array_add(batch->vanished, g_steal_pointer(&notice->path));
    }
}

static void add_trouble(GPtrArray *troubles, const char *path, const GError *problem) {
    const gp_trouble trouble = {
        g_strdup(path),
        problem ? g_strdup(problem->message)
                : g_strdup_printf("%s is missing; what was loaded from it keeps serving", path),
        !problem, 0};
    g_ptr_array_add(troubles, g_memdup2(&trouble, sizeof trouble));
}

static GPtrArray *list_troubles(const gp_catalog *catalog, const gp_comparison *c) {
    GPtrArray *troubles = g_ptr_array_new_with_free_func(gp_trouble_free);
    for (guint i = 0; i < c->notices->len; i++) {
        const gp_notice *notice = c->notices->pdata[i];
        add_trouble(troubles, notice->path, notice->problem);
    }
    if (catalog->edit.failure)
        add_trouble(troubles, catalog->path, catalog->edit.failure);
    return troubles;
}

static plugin_status earlier_failure(const gp_catalog *catalog, const gp_comparison *c) {
    if (c->previous)
        return catalog->edit.retry.status;
    return c->offers->len && c->retrying ? ((const gp_offer *)c->offers->pdata[0])->retry.status
                                         : PLUGIN_OK;
}

gp_batch *gp_catalog_rescan(gp_catalog *catalog, GError **error) {
    gp_files_begin(catalog->files);
    g_autoptr(gp_comparison) c = scan(catalog);
    const gboolean undisturbed = gp_files_end(catalog->files);
    if (!catalog->started && !catalog->resumed && catalog->edit.problem) {
        g_propagate_error(error, g_error_copy(catalog->edit.problem));
        return NULL;
    }
    gp_batch *batch = g_new0(gp_batch, 1);
    batch->problems = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    batch->vanished = gp_strings_new();
    if (undisturbed || !catalog->started || ++catalog->discards > MOST_DISCARDS) {
        catalog->discards = 0;
        batch->troubles = list_troubles(catalog, c);
        report_new_notices(catalog, c, batch);
        g_ptr_array_unref(catalog->missing);
        catalog->missing = g_ptr_array_ref(c->missing);
        batch->changes = g_ptr_array_ref(c->changes);
        batch->reported = earlier_failure(catalog, c);
        batch->next = g_steal_pointer(&c);
    } else {
        batch->changes = gp_changes_new();
    }
    batch->missing = g_ptr_array_ref(catalog->missing);
    catalog->started = TRUE;
    return batch;
}

gboolean gp_catalog_wants(const gp_catalog *catalog, const char *name) {
    return (catalog->names && g_hash_table_contains(catalog->names, name)) ||
           (catalog->edit.names && g_hash_table_contains(catalog->edit.names, name));
}

gboolean gp_catalog_is_failing(const gp_catalog *catalog, const char *name) {
    gboolean failing = catalog->edit.plan != NULL;
    GP_EACH_VALUE(const gp_watched_source, source, catalog->sources)
        failing |= (source->failure || source->retry.status) && g_str_equal(source->name, name);
    return failing;
}
