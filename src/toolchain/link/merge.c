#include "toolchain/link/merge.h"

#include "base/error.h"
#include "toolchain/link/clashes.h"
#include "toolchain/link/lto.h"
#include "toolchain/names.h"
#include "toolchain/object/arithmetic.h"
#include "toolchain/ptx/one_kernel.h"

static unsigned arithmetic_of(const GArray *parts) {
    unsigned arithmetic = 0;
    GP_EACH(const gp_part, part, parts)
        arithmetic |= part->lto ? gp_arithmetic_of(part->source) : 0;
    return arithmetic;
}

char *gp_link_to_ptx(const gp_toolchain *toolchain, const GArray *parts, unsigned flags,
                     unsigned registers, const char *kernel, GError **error) {
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(gp_piece));
    GP_EACH(const gp_part, part, parts) {
        const gp_piece piece = gp_lto_piece(part);
        g_array_append_vals(pieces, &piece, part->lto != NULL);
    }
    g_autoptr(GError) failure = NULL;
    g_autofree char *ptx = gp_toolchain_lto(toolchain, pieces, flags | arithmetic_of(parts),
                                            registers, kernel, &failure);
    if (!ptx)
        gp_fail_to_link(failure, error);
    return ptx && kernel ? gp_ptx_one_kernel(ptx, kernel) : g_steal_pointer(&ptx);
}

// `registers` is a cap, unless it is 0.
static gp_object *assemble(const gp_toolchain *toolchain, const GArray *parts, gp_assembly assembly,
                           unsigned registers, GError **error) {
    g_autofree char *cap = g_strdup_printf("-maxrregcount=%u", registers);
    const char *const options[] = {
        "-lineinfo", arithmetic_of(parts) & GP_ARITHMETIC_NO_FMA ? "-fmad=false" : "-fmad=true",
        registers ? cap : NULL, NULL};
    assembly.tag = "";
    assembly.options = options;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GVariant) entry = gp_toolchain_assemble(toolchain, &assembly, "linking", &failure);
    if (!entry)
        gp_fail_to_link(failure, error);
    else if (gp_get_text(entry, "plain"))
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "%s", gp_get_text(entry, "plain"));
    else
        return gp_object_new(entry, NULL, error);
    return NULL;
}

gp_object *gp_link_merge(const gp_toolchain *toolchain, const GArray *parts, unsigned registers,
                         GError **error) {
    g_autofree char *ptx = gp_check_clashes(toolchain, parts, NULL, error)
                               ? gp_link_to_ptx(toolchain, parts, 0, registers, NULL, error)
                               : NULL;
    if (!ptx)
        return NULL;
    gp_assembly assembly = {ptx, .rewrite = GP_REWRITE_CONSTANT_WORDS};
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
    return assemble(toolchain, parts, assembly, registers, error);
}

gp_object *gp_link_merge_kernel(const gp_toolchain *toolchain, const GArray *parts,
                                const char *kernel, unsigned registers, GError **error) {
    g_autofree char *ptx = gp_check_clashes(toolchain, parts, kernel, error)
                               ? gp_link_to_ptx(toolchain, parts, 0, 0, kernel, error)
                               : NULL;
    if (!ptx || !gp_ptx_stands_alone(ptx, error))
        return NULL;
    const gp_assembly assembly = {ptx, GP_REWRITE_CONSTANT_WORDS, .constants_in_homes = TRUE,
                                  .whole = TRUE};
    // The assembler spends the registers that a cap allows, so it gets one only if it needs it.
    g_autoptr(gp_object) object = assemble(toolchain, parts, assembly, 0, error);
    for (guint i = 0; object && i < object->cubin->count; i++) {
        if (object->cubin->symbols[i].registers > registers)
            return assemble(toolchain, parts, assembly, registers, error);
    }
    return g_steal_pointer(&object);
}
