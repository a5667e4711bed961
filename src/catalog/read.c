// Reads a path or a manifest once, without following it.
#include "catalog/catalog.h"

#include "base/error.h"
#include "catalog/document.h"
#include "catalog/listing.h"
#include "catalog/manifest.h"

static gboolean add_directory(gp_plan *plan, const gp_directory *directory, GError **error) {
    g_autoptr(GPtrArray) paths = gp_list_plugins(directory->path, error);
    if (!paths && directory->origin)
        gp_error_note(error, directory->origin, "it is named here");
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (gp_plan_lists(plan, path) || !g_file_test(path, G_FILE_TEST_EXISTS) ||
            g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        gp_change *change = gp_directory_load(directory, path, NULL, error);
        if (!change)
            return FALSE;
        g_ptr_array_add(plan->changes, change);
    }
    return paths != NULL;
}

// Adds a plan's changes to `changes`, and frees the plan, which is NULL if `error` is set.
static gboolean append_plan(gp_plan *taken, GPtrArray *changes, GError **error) {
    g_autoptr(gp_plan) plan = taken;
    if (!plan)
        return FALSE;
    for (guint i = 0; i < plan->directories->len; i++) {
        if (!add_directory(plan, plan->directories->pdata[i], error))
            return FALSE;
    }
    for (guint i = 0; i < plan->changes->len; i++)
        g_ptr_array_add(changes, g_steal_pointer(&plan->changes->pdata[i]));
    return TRUE;
}

gboolean gp_catalog_read_path(const char *path, const plugin_load_options *options,
                              const plugin_limits *limits, GPtrArray *changes, GError **error) {
    if (!gp_check_path(path, error))
        return FALSE;
    g_autofree char *file = gp_absolute_path(path, NULL);
    const gp_path_kind kind = gp_path_kind_of(file);
    if (kind != GP_PATH_MANIFEST)
        return append_plan(gp_plan_of_path(kind, file, options, error), changes, error);

    g_autofree char *text = gp_read_text(file, limits->manifest_bytes, error);
    plugin_load_options *common =
        text ? gp_options_copy(&gp_load_options, options, NULL, error) : NULL;
    if (!common)
        return FALSE;
    g_autofree char *directory = g_path_get_dirname(file);
    gp_plan *plan = gp_manifest_parse(text, file, directory, common, limits, error);
    gp_options_free(&gp_load_options, common);
    return append_plan(plan, changes, error);
}

gboolean gp_catalog_read_generated(const char *text, const plugin_limits *limits,
                                   GPtrArray *changes, GError **error) {
    return append_plan(gp_manifest_parse(text, NULL, NULL, NULL, limits, error), changes, error);
}

gboolean gp_catalog_read_manifest(const char *text, const char *directory,
                                  const plugin_limits *limits, GPtrArray *changes, GError **error) {
    return append_plan(gp_manifest_parse(text, GP_MANIFEST_TEXT, directory, NULL, limits, error),
                       changes, error);
}
