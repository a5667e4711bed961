#include "model/unpack.h"

#include "base/error.h"
#include "toolchain/source/includes.h"

#include <errno.h>
#include <string.h>

// Replaces an absolute path, unless it is the system's, by its place under `root`.
static void move_under(const char *root, const char **path) {
    g_autofree char *inside = g_strconcat(*path ? *path : "", "/header", NULL);
    if (!*root || !*path || gp_is_system_header(inside, NULL))
        return;
    g_autofree char *old = (char *)*path;
    *path = g_strconcat(root, old, NULL);
}

static void move_all_under(const char *root, const char *const *paths) {
    for (; paths && *paths; paths++)
        move_under(root, (const char **)paths);
}

// In flags, the copies stand in for each absolute path of which there is one.
static void move_flags_under(const char *root, const char *const *flags) {
    g_autoptr(GRegex) absolute =
        g_regex_new("(?:^|-I|-isystem|-iquote|-include|[=, ])(/[^,]*)$", G_REGEX_RAW, 0, NULL);
    for (char **flag = (char **)flags; *root && flag && *flag; flag++) {
        g_autoptr(GMatchInfo) match = NULL;
        int start = 0;
        if (g_str_has_prefix(*flag, "-D") || !g_regex_match(absolute, *flag, 0, &match))
            continue;
        g_match_info_fetch_pos(match, 1, &start, NULL);
        g_autofree char *copy = g_strconcat(root, *flag + start, NULL);
        if (!g_file_test(copy, G_FILE_TEST_EXISTS))
            continue;
        g_autofree char *old = *flag;
        *flag = g_strdup_printf("%.*s%s", start, old, copy);
    }
}

static GHashTable *interfaces_under(const gp_archive *archive, const char *root) {
    GHashTable *interfaces =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)gp_interface_unref);
    for (guint i = 0; i < archive->interfaces->len; i++) {
        const gp_interface *old = archive->interfaces->pdata[i];
        gp_interface *moved =
            gp_interface_new(&(gp_change){.name = old->name, .interface = old->options});
        move_under(root, &moved->options->header);
        g_hash_table_replace(interfaces, moved->name, moved);
    }
    return interfaces;
}

// With every path under `root`, which is "" for the files themselves.
static gp_unit *compile_under(gp_archive *archive, const gp_toolchain *toolchain, const char *root,
                              GError **error) {
    g_autofree char *path = archive->path ? g_strconcat(root, archive->path, NULL) : NULL;
    const size_t size = g_bytes_get_size(archive->contents);
    g_autofree char *text =
        archive->compiled ? NULL
                          : g_strndup(size ? g_bytes_get_data(archive->contents, NULL) : "", size);
    g_autoptr(gp_change) change =
        gp_change_new_load(archive->dispatcher ? GP_CHANGE_DISPATCHER : GP_CHANGE_LOAD, path,
                           archive->name, text, archive->options, error);
    if (!change)
        return NULL;
    move_all_under(root, change->options->include_paths);
    move_all_under(root, change->options->sources);
    move_flags_under(root, change->options->flags);
    g_autoptr(GHashTable) interfaces = interfaces_under(archive, root);
    g_autoptr(gp_source) source = gp_source_new(change, interfaces, &toolchain->limits, error);
    if (!source)
        return NULL;
    g_free(source->directory);
    source->directory = g_strconcat(root, archive->directory, NULL);
    gp_unit *unit = gp_unit_compile(toolchain, source, NULL, error);
    if (unit)
        unit->archive = gp_archive_ref(archive);
    return unit;
}

static gboolean write_copy(const char *root, const char *path, GBytes *contents, GError **error) {
    g_autofree char *copy = g_strconcat(root, path, NULL);
    g_autofree char *plain = g_canonicalize_filename(copy, NULL);
    g_autofree char *directory = g_path_get_dirname(copy);
    if (!g_str_has_prefix(plain, root) || plain[strlen(root)] != '/')
        return gp_fail_at(error, PLUGIN_ERROR_UNSUPPORTED, GP_IN_FILE(path),
                          "cannot make a copy of this, since its path leads above the root");
    if (g_mkdir_with_parents(directory, 0700) != 0)
        return gp_fail_errno_in(error, errno, directory, "cannot make it");
    return g_file_set_contents_full(copy, g_bytes_get_data(contents, NULL),
                                    (gssize)g_bytes_get_size(contents), G_FILE_SET_CONTENTS_NONE,
                                    0600, error);
}

static gboolean write_copies(const gp_archive *archive, const char *root, GError **error) {
    if (gp_archive_gap(archive))
        return gp_fail_at(error, PLUGIN_ERROR_CONFLICT, GP_IN_FILE(gp_archive_gap(archive)),
                          "this was saved while that version of '%s' was compiled, so there is no "
                          "copy of it",
                          archive->name);
    GP_EACH(const gp_archived_file, file, archive->files) {
        if (!write_copy(root, file->path, file->contents, error))
            return FALSE;
    }
    return !archive->path || write_copy(root, archive->path, archive->contents, error);
}

// A file that the unit has read and that is not as it was, or with `or_new`, that is new to it.
static const char *stray_input(const gp_archive *archive, const gp_unit *unit, gboolean or_new) {
    GP_EACH(const gp_input, input, unit->object->inputs) {
        const gp_archived_file *file = gp_archive_file(archive, input->path);
        if (gp_is_archived(input) &&
            (file ? !g_str_equal(file->digest.text, input->digest.text) : or_new))
            return input->path;
    }
    return NULL;
}

static gp_unit *compile_copies(gp_archive *archive, const gp_toolchain *toolchain,
                               const char *scratch, GError **error) {
    g_autofree char *parent = g_canonicalize_filename(scratch, NULL);
    g_autofree char *root = g_build_filename(parent, "gpuplug-XXXXXX.version", NULL);
    if (g_mkdir_with_parents(parent, 0700) != 0 || !g_mkdtemp(root)) {
        gp_fail_errno_in(error, errno, parent, "cannot make a directory here");
        return NULL;
    }
    g_autoptr(gp_unit) unit =
        write_copies(archive, root, error) ? compile_under(archive, toolchain, root, error) : NULL;
    if (!unit) {
        gp_remove_tree(root);
        return NULL;
    }
    unit->copies = g_atomic_rc_box_dup(strlen(root) + 1, root);
    const char *stray = stray_input(archive, unit, FALSE);
    if (stray)
        gp_fail_at(error, PLUGIN_ERROR_CONFLICT, GP_IN_FILE(stray),
                   "this has changed since that version of '%s', which names it by an absolute "
                   "path, so that no copy can stand in for it",
                   archive->name);
    return stray ? NULL : g_steal_pointer(&unit);
}

gp_unit *gp_archive_compile(gp_archive *archive, const gp_toolchain *toolchain, const char *scratch,
                            GError **error) {
    g_autoptr(gp_unit) unit = gp_archive_changed_file(archive, toolchain->limits.source_bytes)
                                  ? NULL
                                  : compile_under(archive, toolchain, "", NULL);
    // A new header may shadow one of the old ones.
    if (unit && !stray_input(archive, unit, TRUE))
        return g_steal_pointer(&unit);
    return compile_copies(archive, toolchain, scratch, error);
}
