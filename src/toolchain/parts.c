#include "toolchain/parts.h"

#include "base/error.h"
#include "toolchain/diagnostics.h"
#include "toolchain/foreign.h"
#include "toolchain/names.h"
#include "toolchain/ptx/merge.h"
#include "toolchain/ptx/module.h"
#include "toolchain/source/declarations.h"
#include "toolchain/source/lexer.h"

#include <string.h>

static void clear_file(void *data) {
    gp_plugin_file *file = data;
    gp_source_unref(file->source);
    g_clear_pointer(&file->object, gp_object_unref);
    gp_embedded_ptx_clear(&file->ptx);
}

static gboolean read_ptx(const gp_toolchain *toolchain, gp_plugin_file *file, GError **error) {
    const gp_source *source = file->source;
    g_autoptr(GError) failure = NULL;
    if (source->code_kind == GP_CODE_PTX) {
        g_autofree char *text =
            g_strndup(g_bytes_get_data(source->code, NULL), g_bytes_get_size(source->code));
        file->ptx = (gp_embedded_ptx){gp_clean_text(text ? text : ""), gp_strings_new()};
        if (!strstr(file->ptx.text, ".target"))
            gp_fail(&failure, PLUGIN_ERROR_SOURCE, "it is not PTX");
    } else if (source->code_kind == GP_CODE_OBJECT || source->code_kind == GP_CODE_FATBIN) {
        gp_foreign_ptx(toolchain, source, &file->ptx, &failure);
    } else {
        gp_fail(&failure, PLUGIN_ERROR_SOURCE, "it holds no PTX");
    }
    return !failure ||
           gp_fail_at(error, gp_error_status(failure), GP_IN_FILE(source->path),
                      "cannot use this as a plugin: %s; build it with nvcc -dc -arch=%s, or load "
                      "it as dispatcher code",
                      failure->message, toolchain->architecture);
}

// Takes `source`, which is NULL if `error` is set.
static gboolean add_file(const gp_toolchain *toolchain, GArray *files, guint place,
                         gp_source *source, GArray *inputs, GError **error) {
    if (!source)
        return FALSE;
    g_array_insert_vals(files, place, &(gp_plugin_file){.source = source}, 1);
    gp_plugin_file *file = &g_array_index(files, gp_plugin_file, place);
    if (source->code)
        return read_ptx(toolchain, file, error);
    g_autoptr(GArray) read = NULL;
    file->object = gp_compile(toolchain, source, NULL, &read, error);
    gp_inputs_append(inputs, read);
    if (file->object)
        file->ptx = (gp_embedded_ptx){g_strdup(gp_ptx_of(file->object)), gp_strings_new()};
    return file->object != NULL;
}

// As {label, PTX}.
static plugin_pair *list_ptx(const GArray *files) {
    plugin_pair *list = g_new0(plugin_pair, files->len + 1);
    for (guint i = 0; i < files->len; i++) {
        const gp_plugin_file *file = &g_array_index(files, gp_plugin_file, i);
        list[i] = (plugin_pair){gp_source_label(file->source), file->ptx.text};
    }
    return list;
}

static gp_digest digest_of(const gp_source *source) {
    return source->code
               ? gp_digest_of(g_bytes_get_data(source->code, NULL), g_bytes_get_size(source->code))
               : gp_digest_of(source->text, strlen(source->text));
}

GArray *gp_compile_files(const gp_toolchain *toolchain, const gp_source *source, GArray *inputs,
                         GError **error) {
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(gp_plugin_file));
    g_array_set_clear_func(files, clear_file);
    if (source->code &&
        !add_file(toolchain, files, 0, gp_source_ref((gp_source *)source), inputs, error))
        return NULL;
    for (const char *const *path = source->options->sources; path && *path; path++) {
        gp_source *part = gp_source_part(source, *path, NULL, &toolchain->limits, error);
        gp_inputs_add(inputs, *path, part ? digest_of(part) : (gp_digest){""});
        if (!add_file(toolchain, files, files->len, part, inputs, error))
            return NULL;
    }
    g_autofree plugin_pair *list = list_ptx(files);
    g_autofree char *text =
        source->text ? g_strdup(source->text) : gp_declare_exports(source, list, error);
    gp_source *exporter =
        text ? gp_source_part(source, source->path, text, &toolchain->limits, error) : NULL;
    if (exporter) {
        exporter->partial = FALSE;
        for (const plugin_pair *file = list; file->name; file++)
            exporter->partial |= gp_ptx_has_exports(file->value);
    }
    return add_file(toolchain, files, 0, exporter, inputs, error) ? g_steal_pointer(&files) : NULL;
}

// The linker would only say that the function is missing.
static gboolean check_declarations(const gp_source *source, const gp_object *object,
                                   GError **error) {
    const gp_cubin *cubin = object->cubin;
    GP_EACH_SYMBOL(s, cubin) {
        g_autofree char *full = s->defined ? NULL : gp_demangle(s->name);
        g_autofree char *name = full ? gp_without_signature(full) : NULL;
        if (name && gp_object_export(object, name))
            return gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(source->path),
                              "cannot export '%s': its interface asks for %s, and the file's "
                              "function takes other arguments",
                              name, full);
    }
    return TRUE;
}

// The lines of the merged PTX are nobody's, so each file is assembled alone to find a mistake.
// Returns whether it has set `error`.
static gboolean blame_a_file(const gp_toolchain *toolchain, const GArray *files, GError **error) {
    g_autofree const char **toolkit =
        gp_get_texts(gp_pool_toolkit(toolchain->pool), "header_roots");
    GP_EACH(const gp_plugin_file, file, files) {
        const gp_assembly alone = {.ptx = file->ptx.text, .rewrite = GP_REWRITE_NOTHING, .tag = ""};
        g_autoptr(GError) failure = NULL;
        g_autoptr(GVariant) reply =
            gp_toolchain_assemble(toolchain, &alone, gp_source_label(file->source), &failure);
        const gp_log_context context = {.source = file->source, .toolkit = toolkit};
        g_autoptr(GArray) errors =
            gp_read_assembler_log(reply ? "" : failure->message, alone.ptx, &context);
        if (errors->len)
            return !gp_fail_with(error, PLUGIN_ERROR_SOURCE, errors);
    }
    return FALSE;
}

static GVariant *assemble(const gp_toolchain *toolchain, const gp_source *source,
                          const GArray *files, const char *ptx, GError **error) {
    g_autoptr(gp_source) plain = gp_source_with_options(source, source->options);
    plain->options->debug = false;
    g_autoptr(GPtrArray) options = gp_strings_new();
    GP_EACH(const gp_plugin_file, file, files) {
        for (guint i = 0; i < file->ptx.options->len; i++) {
            const char *option = file->ptx.options->pdata[i];
            if (!strstr(option, "debug") && !strstr(option, "line-info") &&
                !strstr(option, "maxrregcount"))
                gp_strings_add(options, "%s", option);
        }
    }
    gp_add_assembler_options(plain, options);
    const gp_digest tag = gp_toolchain_key(toolchain, source, "");
    const gp_assembly assembly = {ptx,
                                  gp_toolchain_rewrite(toolchain, source),
                                  tag.text,
                                  (const char *const *)source->held_functions,
                                  gp_strings_vector(options),
                                  source->constants_in_homes,
                                  .plugin = source};
    g_autoptr(GError) failure = NULL;
    GVariant *reply =
        gp_toolchain_assemble(toolchain, &assembly, gp_source_label(source), &failure);
    if (gp_error_status(failure) == PLUGIN_ERROR_SOURCE) {
        if (blame_a_file(toolchain, files, error))
            return NULL;
        g_autofree char *said = gp_rewrite_tool_log(failure->message);
        gp_fail_at(error, PLUGIN_ERROR_SOURCE, GP_IN_FILE(gp_source_label(source)),
                   "its PTX cannot be assembled for %s:\n%s", toolchain->architecture, said);
    } else if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
    }
    return reply;
}

typedef struct whole {
    const gp_toolchain *toolchain;
    const gp_source *source;
    const GArray *files, *inputs;
} whole;

// For gp_locate_symbol(): each symbol that a file uses and does not define, its file, and its line.
static void put_uses(GVariantDict *entry, const GArray *files) {
    g_autoptr(GPtrArray) uses = gp_strings_new();
    GP_EACH(const gp_plugin_file, file, files) {
        g_auto(gp_ptx_module) module = gp_ptx_read(file->ptx.text);
        g_autoptr(GArray) tokens = gp_lex(file->source->text ? file->source->text : "");
        for (guint i = 0; i < module.symbols->len; i++) {
            const gp_ptx_symbol *s = module.symbols->pdata[i];
            if (s->defined)
                continue;
            g_autofree char *name = gp_demangle(s->name);
            g_autofree char *identifier = gp_last_identifier(name);
            gp_strings_add(uses, "%s", s->name);
            gp_strings_add(uses, "%s", gp_source_label(file->source));
            gp_strings_add(uses, "%u", gp_line_of(tokens, identifier));
        }
    }
    gp_put_texts(entry, "uses", gp_strings_vector(uses));
}

// The entry is the first file's, with the code and the warnings of all.
static GVariant *make_entry(void *data, GError **error) {
    const whole *w = data;
    g_autofree plugin_pair *list = list_ptx(w->files);
    if (w->source->code)
        list[0].name = "its interface";
    g_autofree char *ptx = gp_ptx_merge(list, error);
    g_autoptr(GVariant) code = ptx ? assemble(w->toolchain, w->source, w->files, ptx, error) : NULL;
    if (!code)
        return NULL;
    g_autoptr(GString) warnings = g_string_new(NULL);
    GP_EACH(const gp_plugin_file, file, w->files) {
        const char *own = file->object ? file->object->warnings : "";
        g_string_append_printf(warnings, "%s%s", own, *own ? "\n" : "");
    }
    if (w->source->options->debug)
        g_string_append_printf(warnings,
                               "%s: warning: 'debug' needs a plugin of one source file; this one "
                               "has line information only",
                               gp_source_label(w->source));
    const gp_object *exporter = g_array_index(w->files, gp_plugin_file, 0).object;
    g_assert(exporter); // the first file is always source
    GVariant *first = exporter->entry;
    GVariantDict entry;
    g_variant_dict_init(&entry, code);
    g_auto(gp_recipe) recipe = gp_recipe_load(first);
    gp_recipe_store(&recipe, &entry);
    gp_put_text(&entry, "reason", w->source->code ? NULL : exporter->compiler_reason);
    gp_put_text(&entry, "probes", gp_get_text(first, "probes"));
    gp_put_number(&entry, "by_default", gp_get_number(first, "by_default"));
    gp_put_text(&entry, "warnings", g_strchomp(warnings->str));
    gp_put_inputs(&entry, w->inputs);
    put_uses(&entry, w->files);
    return gp_message_end(&entry);
}

static gp_object *compile_parts(const gp_toolchain *toolchain, const gp_source *source,
                                gboolean *cached, GArray *inputs, GError **error) {
    g_autoptr(GArray) files = gp_compile_files(toolchain, source, inputs, error);
    if (!files)
        return NULL;
    g_autoptr(GChecksum) form = g_checksum_new(G_CHECKSUM_SHA256);
    GP_EACH(const gp_plugin_file, file, files)
        gp_checksum_add(form, file->ptx.text);
    const gp_digest key = gp_toolchain_key(toolchain, source, g_checksum_get_string(form));
    whole w = {toolchain, source, files, inputs};
    g_autoptr(GVariant) entry = gp_cache_get(toolchain->cache, &key, make_entry, &w, cached, error);
    g_autoptr(gp_object) object = entry ? gp_object_new(entry, NULL, error) : NULL;
    if (entry && !object)
        gp_error_locate(error, GP_IN_FILE(gp_source_label(source)));
    return object && (!source->code || check_declarations(source, object, error))
               ? g_steal_pointer(&object)
               : NULL;
}

gp_object *gp_compile_all(const gp_toolchain *toolchain, const gp_source *source, gboolean *cached,
                          GArray **inputs, GError **error) {
    if (!gp_has_parts(source))
        return gp_compile(toolchain, source, cached, inputs, error);
    g_autoptr(GArray) read = gp_inputs_new();
    gp_object *object = compile_parts(toolchain, source, cached, read, error);
    if (inputs)
        *inputs = g_steal_pointer(&read);
    return object;
}
