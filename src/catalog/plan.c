#include "catalog/plan.h"

#include "base/error.h"

gboolean gp_is_load(const gp_change *change) {
    return change->kind == GP_CHANGE_LOAD || change->kind == GP_CHANGE_DISPATCHER;
}

static guint hash_change(const void *change) {
    return g_str_hash(((const gp_change *)change)->name);
}

static gboolean same_subject(const void *first, const void *second) {
    const gp_change *a = first;
    const gp_change *b = second;
    return (a->kind == b->kind || (gp_is_load(a) && gp_is_load(b))) &&
           g_str_equal(a->name, b->name);
}

static void free_directory(void *data) {
    gp_directory *directory = data;
    g_free(directory->path);
    gp_options_free(&gp_load_options, directory->options);
    g_free(directory->origin);
    g_free(directory);
}

gp_plan *gp_plan_new(void) {
    gp_plan *plan = g_new0(gp_plan, 1);
    plan->changes = gp_changes_new();
    plan->directories = g_ptr_array_new_with_free_func(free_directory);
    plan->index = g_hash_table_new(hash_change, same_subject);
    plan->listed = g_hash_table_new(g_str_hash, g_str_equal);
    plan->settings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return plan;
}

void gp_plan_free(gp_plan *plan) {
    g_hash_table_unref(plan->settings);
    g_hash_table_unref(plan->listed);
    g_hash_table_unref(plan->index);
    g_ptr_array_unref(plan->directories);
    g_ptr_array_unref(plan->changes);
    g_free(plan);
}

gp_plan *gp_plan_of_path(gp_path_kind kind, const char *path, const plugin_load_options *options,
                         GError **error) {
    g_autoptr(gp_plan) plan = gp_plan_new();
    if (kind == GP_PATH_DIRECTORY)
        return gp_plan_add_directory(plan, path, options, error) ? g_steal_pointer(&plan) : NULL;
    gp_change *change = gp_change_new_load(GP_CHANGE_LOAD, path, NULL, NULL, options, error);
    if (!change)
        return NULL;
    gp_plan_add(plan, change);
    return g_steal_pointer(&plan);
}

void gp_plan_add(gp_plan *plan, gp_change *change) {
    g_ptr_array_add(plan->changes, change);
    g_hash_table_add(plan->index, change);
    if (change->path)
        g_hash_table_add(plan->listed, change->path);
}

gp_directory *gp_plan_add_directory(gp_plan *plan, const char *path,
                                    const plugin_load_options *options, GError **error) {
    gp_directory *directory = g_new0(gp_directory, 1);
    directory->path = gp_absolute_path(path, NULL);
    directory->options = gp_options_copy(&gp_load_options, options, NULL, error);
    if (directory->options && directory->options->name)
        gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                "a directory takes no 'name': its plugins are named like their files");
    if (!directory->options || directory->options->name) {
        free_directory(directory);
        return NULL;
    }
    g_ptr_array_add(plan->directories, directory);
    return directory;
}

const gp_change *gp_plan_find(const gp_plan *plan, gp_change_kind kind, const char *name) {
    return g_hash_table_lookup(plan->index, &(gp_change){.kind = kind, .name = (char *)name});
}

gboolean gp_plan_lists(const gp_plan *plan, const char *path) {
    return g_hash_table_contains(plan->listed, path);
}

static void hash_interface(const gp_plan *plan, const char *name, GChecksum *checksum) {
    const gp_change *declared = name ? gp_plan_find(plan, GP_CHANGE_INTERFACE, name) : NULL;
    if (declared)
        gp_options_hash(&gp_interface_options, declared->interface, GP_OPTION_ANY, checksum);
}

const gp_digest *gp_plan_settings(gp_plan *plan, const plugin_load_options *options) {
    gp_digest *digest = g_hash_table_lookup(plan->settings, options);
    if (digest)
        return digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gp_options_hash(&gp_load_options, options, GP_OPTION_ANY & ~GP_OPTION_VALUE, checksum);
    hash_interface(plan, options->interface, checksum);
    for (const plugin_pair *function = options->functions; function && function->name; function++)
        hash_interface(plan, function->value, checksum);
    digest = g_new(gp_digest, 1);
    *digest = gp_checksum_finish(checksum);
    g_hash_table_insert(plan->settings, (void *)options, digest);
    return digest;
}

gp_change *gp_directory_load(const gp_directory *directory, const char *path, const char *text,
                             GError **error) {
    gp_change *change =
        gp_change_new_load(GP_CHANGE_LOAD, path, NULL, text, directory->options, error);
    if (change) {
        change->origin = gp_location_copy(directory->origin);
        change->in_directory = TRUE;
    } else {
        g_prefix_error(error, "a file here needs another name: ");
        gp_error_locate(error, GP_IN_FILE(directory->path));
    }
    return change;
}
