#include "live/code.h"

#include "base/error.h"
#include "base/snapshot.h"
#include "toolchain/compiler/flags.h"
#include "toolchain/parts.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/lexer.h"
#include "transaction/runtime.h"

// Takes `texts`. Paths need not be UTF-8, so they are kept as they are.
static const char *const *keep_texts(plugin_code *code, GPtrArray *texts) {
    for (guint i = 0; i < texts->len; i++)
        gp_snapshot_own(code, texts->pdata[i]);
    g_ptr_array_add(texts, NULL);
    return gp_snapshot_own(code, g_ptr_array_free(texts, FALSE));
}

static GPtrArray *list_arguments(const gp_source *source) {
    GPtrArray *arguments = gp_strings_new();
    gp_strings_add(arguments, "-std=%s", gp_source_standard(source));
    gp_source_add_arguments(source, arguments);
    gp_source_add_other_defines(source, arguments);
    g_auto(gp_flags) flags = {0};
    gp_flags_of(source, &flags, NULL);
    g_ptr_array_extend_and_steal(arguments, g_steal_pointer(&flags.preprocessor));
    g_autoptr(GArray) tokens = gp_lex(source->text ? source->text : "");
    for (guint i = 0; i < source->interfaces->len; i++) {
        const char *header = ((const gp_interface *)source->interfaces->pdata[i])->options->header;
        if (!gp_interface_header_is_added(source, tokens, header))
            continue;
        gp_strings_add(arguments, "-include");
        gp_strings_add(arguments, "%s", header);
    }
    return arguments;
}

static GPtrArray *list_files(const gp_source *source) {
    GPtrArray *files = gp_strings_new();
    if (source->path && source->text)
        gp_strings_add(files, "%s", source->path);
    for (const char *const *path = source->options->sources; path && *path; path++) {
        if (!gp_is_compiled(*path, NULL))
            gp_strings_add(files, "%s", *path);
    }
    return files;
}

static char *compile_to_ptx(const gp_toolchain *toolchain, const gp_source *source,
                            const gp_object *object, GError **error) {
    g_autoptr(gp_source) copy = gp_source_with_options(source, source->options);
    copy->keep_ptx = TRUE;
    g_autoptr(gp_object) again = gp_compile_all(toolchain, copy, NULL, NULL, error);
    return again && gp_same_headers(toolchain, source, object, "its PTX", error)
               ? g_strdup(gp_ptx_of(again))
               : NULL;
}

plugin_code *gp_describe_code(plugin_runtime *runtime, const char *name, gboolean with_ptx,
                              GError **error) {
    g_autoptr(gp_unit) unit = gp_copy_live_unit(runtime, name);
    if (!unit) {
        gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "there is no plugin '%s'", name);
        return NULL;
    }
    const gp_source *source = unit->source;
    with_ptx &= source->text || !source->dispatcher;
    char *ptx = with_ptx ? compile_to_ptx(runtime->toolchain, source, unit->object, error) : NULL;
    if (with_ptx && !ptx)
        return NULL;
    plugin_code *code = gp_snapshot_new(sizeof *code);
    code->arguments = keep_texts(code, list_arguments(source));
    code->files = keep_texts(code, list_files(source));
    code->ptx = gp_snapshot_own(code, ptx);
    const void *cubin = g_bytes_get_data(unit->object->cubin->bytes, &code->cubin_size);
    code->cubin = gp_snapshot_own(code, g_memdup2(cubin, code->cubin_size));
    return code;
}
