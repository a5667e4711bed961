#include "toolchain/foreign.h"

#include "base/error.h"
#include "toolchain/diagnostics.h"
#include "toolchain/object/arithmetic.h"

#include <string.h>

static GBytes *lto_to_ptx(const gp_toolchain *toolchain, const gp_source *source, GError **error) {
    const gp_piece piece = {source->code_kind, source->name, source->code};
    const unsigned flags = GP_LINK_LTO | GP_LINK_PTX | gp_arithmetic_of(source);
    return gp_toolchain_link(toolchain, &piece, 1, flags, 0, error);
}

gboolean gp_foreign_has_lto(const gp_toolchain *toolchain, const gp_source *source) {
    g_autoptr(GBytes) ptx = lto_to_ptx(toolchain, source, NULL);
    return ptx != NULL;
}

static GBytes *assemble(const gp_toolchain *toolchain, const gp_source *source, GBytes *ptx,
                        GError **error) {
    g_autofree char *text = g_strndup(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    g_autofree char *architecture = g_strconcat("-arch=", toolchain->architecture, NULL);
    GVariantDict job;
    g_variant_dict_init(&job, NULL);
    gp_put_text(&job, "job", "assemble");
    gp_put_text(&job, "source", text);
    gp_put_texts(&job, "assemble", PLUGIN_STRINGS(architecture));
    return gp_toolchain_output(toolchain, &job, source->path, error);
}

// What the linker's -r makes has the right symbols but cannot be linked again: see assemble.c.
static GBytes *to_cubin(const gp_toolchain *toolchain, const gp_source *source, gboolean *as_given,
                        GError **error) {
    if (source->code_kind == GP_CODE_PTX)
        return assemble(toolchain, source, source->code, error);
    const gp_piece piece = {source->code_kind, source->name, source->code};
    g_autoptr(GError) direct = NULL;
    GBytes *cubin = gp_toolchain_link(toolchain, &piece, 1, GP_LINK_RELOCATABLE, 0, &direct);
    *as_given = cubin != NULL;
    if (cubin)
        return cubin;
    if (source->code_kind != GP_CODE_LTO_IR && !strstr(direct->message, "LTO")) {
        g_propagate_error(error, g_steal_pointer(&direct));
        return NULL;
    }
    if (gp_arithmetic_of(source) & GP_ARITHMETIC_MIXED) {
        gp_fail(error, PLUGIN_ERROR_SOURCE,
                "it holds only LTO-IR, in parts with different floating-point options");
        return NULL;
    }
    // An LTO link cannot give a relocatable cubin, but it can give PTX.
    g_autoptr(GBytes) ptx = lto_to_ptx(toolchain, source, error);
    return ptx ? assemble(toolchain, source, ptx, error) : NULL;
}

// The linker trusts a cubin's offsets, and searches a short fatbin for ever.
static gboolean is_whole(const gp_source *source, GError **error) {
    struct {
        guint32 magic;
        guint16 version, header_size;
        guint64 size;
    } fatbin = {0};
    size_t size = 0;
    const void *code = g_bytes_get_data(source->code, &size);
    if (source->code_kind == GP_CODE_FATBIN) {
        memcpy(&fatbin, code, MIN(size, sizeof fatbin));
        return (size > sizeof fatbin && size >= fatbin.header_size &&
                size - fatbin.header_size >= fatbin.size) ||
               gp_fail(error, PLUGIN_ERROR_SOURCE, "this is not a whole fatbin");
    }
    g_autoptr(gp_cubin) cubin =
        source->code_kind == GP_CODE_CUBIN ? gp_cubin_read(source->code, error) : NULL;
    return cubin || source->code_kind != GP_CODE_CUBIN;
}

static gboolean defines_anything(const gp_cubin *cubin) {
    for (guint i = 0; i < cubin->count; i++) {
        if (cubin->symbols[i].defined && cubin->symbols[i].kind != GP_SYMBOL_OTHER)
            return TRUE;
    }
    return FALSE;
}

GVariant *gp_read_foreign(const gp_toolchain *toolchain, const gp_source *source, GError **error) {
    g_autoptr(GError) refusal = NULL;
    gboolean as_given = FALSE;
    g_autoptr(GBytes) output =
        is_whole(source, &refusal) ? to_cubin(toolchain, source, &as_given, &refusal) : NULL;
    g_autoptr(gp_cubin) cubin = output ? gp_cubin_read(output, &refusal) : NULL;
    if (!cubin) {
        g_autofree char *said = gp_rewrite_tool_log(refusal->message);
        gp_fail(error, gp_error_status(refusal),
                "%s: error: cannot use this as code for %s; build it with nvcc -dc -arch=%s\n%s",
                source->path, toolchain->architecture, toolchain->architecture, said);
        return NULL;
    }
    // The linker drops code that is not relocatable, without a word.
    if (!defines_anything(cubin)) {
        gp_fail(error, PLUGIN_ERROR_SOURCE,
                "%s: error: it holds no relocatable device code; build it with nvcc -dc (or "
                "-rdc=true)",
                source->path);
        return NULL;
    }
    GVariantDict entry;
    g_variant_dict_init(&entry, NULL);
    gp_put_bytes(&entry, "output", output);
    gp_put_number(&entry, "as_given", as_given != FALSE);
    return gp_message_end(&entry);
}
