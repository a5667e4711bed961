#include "live/versions.h"

#include "base/snapshot.h"
#include "model/export.h"
#include "model/history.h"

// A reference. `live` gets the number of the version that runs, or 0.
static gp_history *find_history(plugin_runtime *runtime, const char *name, unsigned *live,
                                GError **error) {
    GP_LOCK_SCOPE(&runtime->lock);
    gp_history *history = g_hash_table_lookup(runtime->model->histories, name);
    const gp_unit *unit = g_hash_table_lookup(runtime->model->units, name);
    *live = unit ? unit->version : 0;
    if (!history)
        gp_no_such_plugin(runtime->model, name, error);
    return history ? g_atomic_rc_box_acquire(history) : NULL;
}

plugin_version_list *gp_list_versions(plugin_runtime *runtime, const char *name, GError **error) {
    unsigned live = 0;
    g_autoptr(gp_history) history = find_history(runtime, name, &live, error);
    if (!history)
        return NULL;
    plugin_version_list *list = gp_snapshot_new(sizeof *list);
    const plugin_version_info **versions =
        gp_snapshot_own(list, g_new0(const plugin_version_info *, history->versions->len + 1));
    GP_EACH(const gp_version, version, history->versions) {
        const plugin_version_info info = {version->number,
                                          version->time,
                                          gp_snapshot_text(list, version->origin),
                                          gp_snapshot_text(list, version->archive->path),
                                          gp_snapshot_text(list, version->archive->hash.text),
                                          version->number == live,
                                          version->faulted};
        versions[list->count++] = gp_snapshot_own(list, g_memdup2(&info, sizeof info));
    }
    list->versions = versions;
    return list;
}

static GBytes *find_file(const gp_archive *archive, const char *wanted, GError **error) {
    g_autofree char *ending = g_strconcat("/", wanted, NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    const gp_archived_file *found = NULL;
    guint count = 0;
    GP_EACH(const gp_archived_file, file, archive->files) {
        if (!file->contents || gp_is_compiled(file->path, NULL))
            continue;
        g_string_append_printf(all, "%s%s", all->len ? ", " : "", file->path);
        if (g_str_equal(file->path, wanted))
            return file->contents;
        if (g_str_has_suffix(file->path, ending) && !count++)
            found = file;
    }
    if (count == 1)
        return found->contents;
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND,
            "that version of '%s' has %s file called '%s'; it has %s", archive->name,
            count ? "more than one" : "no", wanted, all->len ? all->str : "none but its source");
    return NULL;
}

char *gp_version_source(plugin_runtime *runtime, const char *name, unsigned number,
                        const char *file, GError **error) {
    unsigned live = 0;
    g_autoptr(gp_history) history = find_history(runtime, name, &live, error);
    const gp_version *version =
        history ? gp_history_require(history, name, number ? number : live, error) : NULL;
    if (!version)
        return NULL;
    if (!file && version->archive->compiled) {
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "version %u of '%s' came compiled, from %s",
                version->number, name, version->archive->path);
        return NULL;
    }
    GBytes *contents = file ? find_file(version->archive, file, error) : version->archive->contents;
    size_t size = 0;
    const char *text = contents ? g_bytes_get_data(contents, &size) : NULL;
    return contents ? g_strndup(size ? text : "", size) : NULL;
}

char *gp_export_live(plugin_runtime *runtime) {
    gp_mutex_lock(&runtime->lock);
    g_autoptr(gp_model) copy = gp_model_copy(runtime->model);
    gp_mutex_unlock(&runtime->lock);
    return gp_export_manifest(copy, runtime->toolchain->limits.source_bytes);
}
