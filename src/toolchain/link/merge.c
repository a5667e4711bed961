#include "toolchain/link/merge.h"

#include "base/error.h"
#include "toolchain/link/clashes.h"
#include "toolchain/link/lto.h"
#include "toolchain/names.h"
#include "toolchain/object/arithmetic.h"

// Completes `assembly` with the optimised code, and assembles that.
static GVariant *merge(const gp_toolchain *toolchain, const GArray *parts, unsigned registers,
                       gp_assembly assembly, GError **error) {
    const char *kernel = assembly.alone ? assembly.kernels[0] : NULL;
    if (!gp_check_clashes(toolchain, parts, kernel, error))
        return NULL;
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(gp_piece));
    unsigned arithmetic = 0;
    GP_EACH(const gp_part, part, parts) {
        if (!part->lto)
            continue;
        const gp_piece piece = gp_lto_piece(part);
        g_array_append_val(pieces, piece);
        arithmetic |= gp_arithmetic_of(part->source);
    }
    g_autoptr(GError) failure = NULL;
    g_autofree char *ptx =
        gp_toolchain_lto(toolchain, pieces, arithmetic, registers, kernel, &failure);
    g_autofree char *cap = g_strdup_printf("-maxrregcount=%u", registers);
    const char *const options[] = {"-lineinfo", cap,
                                   arithmetic & GP_ARITHMETIC_NO_FMA ? "-fmad=false" : NULL, NULL};
    assembly.ptx = ptx;
    assembly.tag = "";
    assembly.options = options;
    g_autoptr(GVariant) entry =
        ptx ? gp_toolchain_assemble(toolchain, &assembly, "linking", &failure) : NULL;
    if (!entry) {
        gp_fail_to_link(failure, error);
        return NULL;
    }
    if (gp_get_text(entry, "plain")) {
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "%s", gp_get_text(entry, "plain"));
        return NULL;
    }
    return g_steal_pointer(&entry);
}

gp_object *gp_link_merge(const gp_toolchain *toolchain, const GArray *parts, unsigned registers,
                         GError **error) {
    gp_assembly assembly = {.rewrite = GP_REWRITE_CONSTANT_WORDS};
    g_autoptr(GPtrArray) held = g_ptr_array_new();
    g_autoptr(GPtrArray) kernels = gp_strings_new();
    gboolean program = FALSE;
    GP_EACH(const gp_part, part, parts) {
        if (!part->lto)
            continue;
        program |= part->source->program != NULL;
        assembly.constants_in_homes |= part->source->constants_in_homes;
        GP_EACH(const gp_kernel_name, kernel, gp_part_form(part)->kernels)
            g_ptr_array_add(kernels, gp_without_suffix(kernel->symbol->name));
        for (char **name = part->source->held_functions; name && *name; name++)
            g_ptr_array_add(held, *name);
        const gp_rewrite needed = part->object->rewritten
                                      ? gp_toolchain_rewrite(toolchain, part->source)
                                      : GP_REWRITE_NOTHING;
        assembly.rewrite = MAX(assembly.rewrite, needed);
    }
    assembly.held_functions = gp_strings_vector(held);
    assembly.kernels = program ? gp_strings_vector(kernels) : NULL;
    g_autoptr(GVariant) entry = merge(toolchain, parts, registers, assembly, error);
    return entry ? gp_object_new(entry, NULL, error) : NULL;
}

GVariant *gp_link_merge_kernel(const gp_toolchain *toolchain, const GArray *parts,
                               const char *kernel, unsigned registers, GError **error) {
    const gp_assembly assembly = {.rewrite = GP_REWRITE_CONSTANT_WORDS,
                                  .constants_in_homes = TRUE,
                                  .kernels = (const char *const[]){kernel, NULL},
                                  .alone = TRUE};
    return merge(toolchain, parts, registers, assembly, error);
}
