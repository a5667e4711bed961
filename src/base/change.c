#include "base/change.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"

gp_change *gp_change_new(gp_change_kind kind, const char *name, const char *text) {
    gp_change *change = g_new0(gp_change, 1);
    change->kind = kind;
    change->name = g_strdup(name);
    change->text = g_strdup(text);
    return change;
}

gp_change *gp_change_new_load(gp_change_kind kind, const char *path, const char *name,
                              const char *text, const plugin_load_options *options,
                              GError **error) {
    g_autoptr(gp_change) change = gp_change_new(kind, NULL, text);
    change->options = gp_options_copy(&gp_load_options, options, NULL, error);
    if (!change->options || (path && !gp_check_path(path, error)))
        return NULL;
    change->path = path ? gp_absolute_path(path, NULL) : NULL;
    if (change->options->name)
        name = change->options->name;
    change->name = name ? g_strdup(name) : gp_stem(change->path);
    return gp_check_name(change->name, error) ? g_steal_pointer(&change) : NULL;
}

gp_change *gp_change_new_interface(const char *name, const plugin_interface_options *options,
                                   GError **error) {
    if (!gp_check_identifier(name, error))
        return NULL;
    g_autoptr(gp_change) change = gp_change_new(GP_CHANGE_INTERFACE, name, NULL);
    change->interface = gp_options_copy(&gp_interface_options, options, NULL, error);
    if (!change->interface)
        return NULL;
    if (!change->interface->signature && !change->interface->header) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "the interface '%s' needs a signature or a header",
                name);
        return NULL;
    }
    return g_steal_pointer(&change);
}

void gp_change_free(gp_change *change) {
    if (!change)
        return;
    g_free(change->name);
    g_free(change->path);
    g_free(change->text);
    g_free(change->slot_type);
    g_free(change->from);
    g_clear_pointer(&change->program, gp_program_object_unref);
    gp_options_free(&gp_load_options, change->options);
    gp_options_free(&gp_interface_options, change->interface);
    gp_pairs_free(change->parameters);
    if (change->form)
        change->free_form(change->form);
    g_free(change->origin);
    g_clear_error(&change->error);
    g_clear_pointer(&change->inputs, g_array_unref);
    g_free(change);
}

GPtrArray *gp_changes_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)gp_change_free);
}
