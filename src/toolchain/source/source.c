#include "toolchain/source/source.h"

#include "base/error.h"
#include "toolchain/names.h"
#include "toolchain/source/lexer.h"

#include <string.h>

gp_interface *gp_interface_new(const gp_change *change) {
    gp_interface *interface = g_atomic_rc_box_new(gp_interface);
    interface->name = g_strdup(change->name);
    interface->origin = gp_location_copy(change->origin);
    interface->options = gp_options_copy(&gp_interface_options, change->interface, NULL, NULL);
    return interface;
}

static void clear_interface(void *data) {
    gp_interface *interface = data;
    g_free(interface->name);
    g_free(interface->origin);
    gp_options_free(&gp_interface_options, interface->options);
}

void gp_interface_unref(gp_interface *interface) {
    g_atomic_rc_box_release_full(interface, clear_interface);
}

static gp_source *new_source(gboolean dispatcher, const char *name, const char *path,
                             const char *directory, plugin_load_options options) {
    gp_source *source = g_atomic_rc_box_new0(gp_source);
    source->dispatcher = dispatcher;
    source->name = g_strdup(name);
    source->path = g_strdup(path);
    source->directory = g_strdup(directory);
    options.name = NULL;
    options.variables = NULL;
    source->options = gp_options_copy(&gp_load_options, &options, NULL, NULL);
    source->interfaces = g_ptr_array_new_with_free_func((GDestroyNotify)gp_interface_unref);
    return source;
}

static gboolean read_contents(gp_source *source, const char *text, const plugin_limits *limits,
                              GError **error) {
    if (text && !gp_check_size(gp_source_label(source), strlen(text), limits->source_bytes, error))
        return FALSE;
    if (!text && gp_is_compiled(source->path, &source->code_kind)) {
        source->code = gp_read_file(source->path, limits->object_bytes, error);
        return source->code != NULL;
    }
    source->text =
        text ? gp_clean_text(text) : gp_read_text(source->path, limits->source_bytes, error);
    return source->text != NULL;
}

static void refer_to(gp_source *source, GHashTable *interfaces, const char *name) {
    gp_interface *found = name ? g_hash_table_lookup(interfaces, name) : NULL;
    if (found && !g_ptr_array_find(source->interfaces, found, NULL))
        g_ptr_array_add(source->interfaces, g_atomic_rc_box_acquire(found));
}

static void find_interfaces(gp_source *source, GHashTable *interfaces) {
    refer_to(source, interfaces, source->options->interface);
    for (const plugin_pair *pair = source->options->functions; pair && pair->name; pair++)
        refer_to(source, interfaces, pair->value);
    g_autoptr(GArray) tokens = gp_lex(source->text ? source->text : "");
    for (guint i = 0; i < tokens->len; i++) {
        const gp_token *t = &g_array_index(tokens, gp_token, i);
        const guint ahead = gp_token_is(t, "PLUGIN_EXPORT")      ? 2
                            : gp_token_is(t, "PLUGIN_EXPORT_AS") ? 4
                                                                 : 0;
        if (ahead && i + ahead + 1 < tokens->len && gp_token_is(t + ahead + 1, ",")) {
            g_autofree char *name = g_strndup(t[ahead].start, t[ahead].length);
            refer_to(source, interfaces, name);
        }
    }
}

gp_source *gp_source_new(const gp_change *change, GHashTable *interfaces,
                         const plugin_limits *limits, GError **error) {
    g_autofree char *directory =
        change->path ? g_path_get_dirname(change->path) : g_get_current_dir();
    g_autoptr(gp_source) source = new_source(change->kind == GP_CHANGE_DISPATCHER, change->name,
                                             change->path, directory, *change->options);
    if (change->program) {
        source->program = gp_program_object_ref(change->program);
        source->code = g_bytes_ref(change->program->fatbin);
        source->code_kind = GP_CODE_FATBIN;
        source->constants_in_homes = TRUE; // they stay in the program's own module
    } else if (!read_contents(source, change->text, limits, error)) {
        return NULL;
    }
    if (source->dispatcher && source->options->sources && *source->options->sources) {
        gp_fail_at(error, PLUGIN_ERROR_ARGUMENT, GP_IN_FILE(gp_source_label(source)),
                   "only a plugin takes 'sources'; load each file of the dispatcher by itself");
        return NULL;
    }
    if ((source->text || !source->dispatcher) && interfaces && g_hash_table_size(interfaces))
        find_interfaces(source, interfaces);
    return g_steal_pointer(&source);
}

gp_source *gp_source_with_options(const gp_source *source, const plugin_load_options *options) {
    gp_source *copy =
        new_source(source->dispatcher, source->name, source->path, source->directory, *options);
    copy->ours = source->ours;
    copy->text = g_strdup(source->text);
    copy->code = source->code ? g_bytes_ref(source->code) : NULL;
    copy->code_kind = source->code_kind;
    copy->program = gp_program_object_ref(source->program);
    copy->rewrite = source->rewrite;
    copy->constants_in_homes = source->constants_in_homes;
    copy->held_functions = g_strdupv(source->held_functions);
    for (guint i = 0; i < source->interfaces->len; i++)
        g_ptr_array_add(copy->interfaces, g_atomic_rc_box_acquire(source->interfaces->pdata[i]));
    return copy;
}

gp_source *gp_source_part(const gp_source *plugin, const char *path, const char *text,
                          const plugin_limits *limits, GError **error) {
    plugin_load_options options = *plugin->options;
    options.sources = NULL;
    options.debug = false;
    if (!text)
        options.functions = NULL;
    g_autoptr(gp_source) part = new_source(FALSE, plugin->name, path, plugin->directory, options);
    part->keep_ptx = part->partial = TRUE;
    for (guint i = 0; i < plugin->interfaces->len; i++)
        g_ptr_array_add(part->interfaces, g_atomic_rc_box_acquire(plugin->interfaces->pdata[i]));
    return read_contents(part, text, limits, error) ? g_steal_pointer(&part) : NULL;
}

gp_source *gp_source_ref(gp_source *source) {
    return g_atomic_rc_box_acquire(source);
}

static void clear_source(void *data) {
    gp_source *source = data;
    g_free(source->name);
    g_free(source->path);
    g_free(source->directory);
    g_free(source->text);
    g_clear_pointer(&source->program, gp_program_object_unref);
    g_strfreev(source->held_functions);
    g_bytes_unref(source->code);
    gp_options_free(&gp_load_options, source->options);
    g_ptr_array_unref(source->interfaces);
}

void gp_source_unref(gp_source *source) {
    g_atomic_rc_box_release_full(source, clear_source);
}

const char *gp_source_label(const gp_source *source) {
    return source->path ? source->path : source->name;
}

gp_location gp_source_locate(const gp_source *source, const char *name) {
    g_autoptr(GArray) tokens = gp_lex(source->text ? source->text : "");
    g_autofree char *identifier = gp_last_identifier(name);
    return (gp_location){gp_source_label(source), gp_line_of(tokens, identifier), 0};
}

void gp_source_hash(const gp_source *source, unsigned effects, GChecksum *checksum) {
    // Without its name and path, so that a check of a library also serves the programs that use it.
    if (source->program) {
        gp_checksum_add(checksum, source->program->digest.text);
        for (char **kernel = source->program->kernels; kernel && *kernel; kernel++)
            gp_checksum_add(checksum, *kernel);
        return;
    }
    gp_checksum_add(checksum, source->ours ? "ours" : source->dispatcher ? "dispatcher" : "plugin");
    gp_checksum_add(checksum, source->name);
    gp_checksum_add(checksum, effects & GP_OPTION_PLACE ? source->path : NULL);
    if (effects & GP_OPTION_PLACE && source->options->flags && *source->options->flags)
        gp_checksum_add(checksum, source->directory);
    gp_checksum_add(checksum, source->text);
    gp_options_hash(&gp_load_options, source->options, effects, checksum);
    for (guint i = 0; i < source->interfaces->len; i++) {
        const gp_interface *interface = source->interfaces->pdata[i];
        gp_checksum_add(checksum, interface->name);
        gp_options_hash(&gp_interface_options, interface->options, effects, checksum);
    }
    if (source->code)
        g_checksum_update(checksum, g_bytes_get_data(source->code, NULL),
                          (gssize)g_bytes_get_size(source->code));
}

// Reserved names configure the standard headers. In source, a comment or a raw string could run on.
static gboolean is_argument(const plugin_pair *define) {
    return define->name[0] == '_' || g_str_equal(define->name, "NDEBUG") ||
           (define->value && (strstr(define->value, "/*") || strstr(define->value, "R\"")));
}

// The interfaces' and then its own, each name once, with its last value.
static GArray *all_defines(const gp_source *source) {
    GArray *all = g_array_new(TRUE, FALSE, sizeof(plugin_pair));
    for (guint i = 0; i <= source->interfaces->len; i++) {
        const plugin_pair *pair =
            i == source->interfaces->len
                ? source->options->defines
                : ((const gp_interface *)source->interfaces->pdata[i])->options->defines;
        for (; pair && pair->name; pair++)
            g_array_append_val(all, ((plugin_pair){pair->name, pair->value ? pair->value : "1"}));
    }
    for (guint i = all->len; i > 0; i--) {
        if (gp_pairs_find(&g_array_index(all, plugin_pair, i),
                          g_array_index(all, plugin_pair, i - 1).name))
            g_array_remove_index(all, i - 1);
    }
    return all;
}

void gp_source_write_defines(const gp_source *source, GString *unit) {
    g_autoptr(GArray) all = all_defines(source);
    for (const plugin_pair *define = (void *)all->data; define->name; define++) {
        if (!is_argument(define))
            g_string_append_printf(unit, "#undef %.*s\n#define %s %s\n",
                                   (int)strcspn(define->name, "("), define->name, define->name,
                                   define->value);
    }
}

void gp_source_add_other_defines(const gp_source *source, GPtrArray *arguments) {
    g_autoptr(GArray) all = all_defines(source);
    for (const plugin_pair *define = (void *)all->data; define->name; define++) {
        if (!is_argument(define))
            gp_strings_add(arguments, "-D%s=%s", define->name, define->value);
    }
}

const char *gp_source_standard(const gp_source *source) {
    return source->options->standard ? source->options->standard : "c++17";
}

void gp_source_add_arguments(const gp_source *source, GPtrArray *arguments) {
    if (!source->dispatcher)
        gp_strings_add(arguments, "-DGPUPLUG_PLUGIN");
    g_autoptr(GArray) all = all_defines(source);
    for (const plugin_pair *define = (void *)all->data; define->name; define++) {
        if (is_argument(define))
            gp_strings_add(arguments, "-D%s=%s", define->name, define->value);
    }
    g_autoptr(GPtrArray) directories = gp_source_include_paths(source);
    for (guint i = 0; i < directories->len; i++)
        gp_strings_add(arguments, "-I%s", (const char *)directories->pdata[i]);
}

GPtrArray *gp_source_include_paths(const gp_source *source) {
    GPtrArray *directories = gp_strings_new();
    for (const char *const *path = source->options->include_paths; path && *path; path++)
        gp_strings_add(directories, "%s", *path);
    for (guint i = 0; i < source->interfaces->len; i++) {
        const plugin_interface_options *options =
            ((const gp_interface *)source->interfaces->pdata[i])->options;
        if (options->header)
            g_ptr_array_add(directories, g_path_get_dirname(options->header));
    }
    return directories;
}
