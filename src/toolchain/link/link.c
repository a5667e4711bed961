#include "toolchain/link/link.h"

#include "base/error.h"
#include "toolchain/diagnostics.h"
#include "toolchain/link/register_map.h"
#include "toolchain/names.h"
#include "toolchain/nvidia_log.h"

#include <string.h>

typedef struct definition {
    const gp_symbol *symbol;
    const gp_source *source;
} definition;

G_GNUC_PRINTF(4, 5)
static gboolean refuse(const gp_part *part, const gp_symbol *symbol, GError **error,
                       const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = gp_demangle(symbol->name);
    const gp_location place = gp_locate_symbol(part->source, part->object, symbol->name);
    return gp_fail_at(error, PLUGIN_ERROR_SOURCE, &place, "'%s' %s", name, why);
}

static gboolean collect_offers(const gp_part *part, GHashTable *offers, GError **error) {
    GP_EACH_SYMBOL(symbol, part->object->cubin) {
        if (!symbol->defined || symbol->local || symbol->kind == GP_SYMBOL_OTHER)
            continue;
        const definition *earlier = g_hash_table_lookup(offers, symbol->name);
        if (earlier && !earlier->symbol->weak && !symbol->weak)
            return refuse(part, symbol, error, "is already defined in %s",
                          gp_source_label(earlier->source));
        if (!earlier || !symbol->weak)
            g_hash_table_insert(offers, (char *)symbol->name,
                                g_memdup2(&(definition){symbol, part->source}, sizeof(definition)));
    }
    return TRUE;
}

// A function whose address is taken may have its sizes only in the call graph.
static gboolean prototypes_agree(const gp_symbol *a, const gp_symbol *b) {
    if (a->prototype && b->prototype)
        return g_str_equal(a->prototype, b->prototype);
    const char *first = a->prototype ? a->prototype : a->taken_as;
    const char *second = b->prototype ? b->prototype : b->taken_as;
    const size_t length = first ? strcspn(first, "|") : 0; // the registers come after the bar
    return !first || !second ||
           (length == strcspn(second, "|") && strncmp(first, second, length) == 0);
}

static gboolean declarations_agree(const gp_symbol *used, const gp_symbol *defined) {
    // Rewritten code can read a constant as global memory.
    if (used->kind != defined->kind && !(used->home && defined->kind == GP_SYMBOL_CONSTANT))
        return FALSE;
    if (used->kind == GP_SYMBOL_FUNCTION)
        return prototypes_agree(used, defined);
    return used->kind == GP_SYMBOL_KERNEL || !used->size || used->size == defined->size;
}

static gboolean check_uses(const gp_part *part, GHashTable *offers, unsigned *flags,
                           GError **error) {
    GP_EACH_SYMBOL(symbol, part->object->cubin) {
        if (symbol->defined || symbol->kind == GP_SYMBOL_OTHER || symbol->kind == GP_SYMBOL_SHARED)
            continue;
        if (gp_is_device_runtime(symbol->name))
            *flags |= GP_LINK_DEVICE_RUNTIME;
        const definition *offer = g_hash_table_lookup(offers, symbol->name);
        if (!offer && !gp_is_drivers_name(symbol->name))
            return refuse(part, symbol, error,
                          "is used, but defined neither here nor in the dispatcher");
        if (offer && !declarations_agree(symbol, offer->symbol))
            return refuse(part, symbol, error, "is declared with another type than it has in %s",
                          gp_source_label(offer->source));
    }
    return TRUE;
}

// LTO drops a function that it has inlined wherever it saw it used, and it does not see the
// plugins.
static void mention_lto(const GArray *parts, GError **error) {
    GP_EACH(const gp_part, part, parts) {
        if (gp_get_number(part->object->entry, "lto_alone"))
            gp_error_note(error, GP_IN_FILE(part->source->path),
                          "this is LTO-IR alone, so a function that it offers needs "
                          "__attribute__((used))");
    }
}

static gboolean check_symbols(const GArray *parts, unsigned *flags, gp_link_blame *blame,
                              GError **error) {
    g_autoptr(GHashTable) offers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    GP_EACH(const gp_part, part, parts) {
        blame->source = part->source;
        if (part->source->dispatcher && !collect_offers(part, offers, error))
            return FALSE;
    }
    GP_EACH(const gp_part, part, parts) {
        blame->source = part->source;
        if (!check_uses(part, offers, flags, error)) {
            mention_lto(parts, error);
            return FALSE;
        }
    }
    blame->source = NULL;
    return TRUE;
}

static size_t bytes_used(const gp_part *part, gboolean constant) {
    return constant ? part->object->cubin->constant_bytes : part->object->shared_bytes;
}

static int by_use(const void *a, const void *b, void *constant) {
    const size_t first = bytes_used(a, GPOINTER_TO_INT(constant));
    const size_t second = bytes_used(b, GPOINTER_TO_INT(constant));
    return (first < second) - (first > second);
}

// Names the largest users of the memory that ran out, since the linker names no plugin.
static void explain_overflow(const GArray *parts, gboolean constant, GError **error) {
    enum { LARGEST_SHOWN = 5 };
    g_autoptr(GArray) sorted = g_array_copy((GArray *)parts);
    g_array_sort_with_data(sorted, by_use, GINT_TO_POINTER(constant));
    g_autoptr(GString) users = g_string_new(NULL);
    for (guint i = 0; i < MIN(LARGEST_SHOWN, sorted->len); i++) {
        const gp_part *part = &g_array_index(sorted, gp_part, i);
        if (bytes_used(part, constant))
            g_string_append_printf(users, "%s%s (%zu bytes)", i ? ", " : "", part->source->name,
                                   bytes_used(part, constant));
    }
    gp_fail(error, PLUGIN_ERROR_LIMIT,
            "the %s memory that all plugins share is used up; its largest users are %s",
            constant ? "__constant__" : "static __shared__", users->str);
}

static void blame_registers(const GArray *parts, const char *log, gp_link_blame *blame) {
    unsigned cap = 0;
    g_autofree char *callee = gp_over_register_cap(log, &cap);
    if (!callee)
        return;
    GP_EACH(const gp_part, part, parts) {
        GP_EACH_SYMBOL(symbol, part->object->cubin) {
            if (symbol->defined && g_str_equal(symbol->name, callee))
                *blame = (gp_link_blame){TRUE, part->source, FALSE, cap};
        }
    }
}

static void explain_refusal(const gp_toolchain *toolchain, const GArray *parts, const char *log,
                            gp_link_blame *blame, GError **error) {
    const gp_link_refusal refusal = gp_nvjitlink_refusal(log);
    // A toolkit for PCs compiles for the embedded GPUs too, but lacks this library for them.
    if (refusal == GP_REFUSAL_NO_DEVICE_RUNTIME) {
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                "it launches kernels or calls the CUDA runtime on the device, and this toolkit has "
                "no device runtime (libcudadevrt.a) for %s; use the toolkit made for that GPU",
                toolchain->architecture);
        return;
    }
    if (refusal != GP_REFUSAL_OTHER) {
        blame->constants = refusal == GP_REFUSAL_CONSTANT_MEMORY;
        explain_overflow(parts, blame->constants, error);
        return;
    }
    blame_registers(parts, log, blame);
    g_autofree char *said = gp_rewrite_tool_log(log);
    gp_fail(error, PLUGIN_ERROR_SOURCE, "it cannot be linked:\n%s", said);
}

gp_cubin *gp_link(const gp_toolchain *toolchain, const GArray *parts, const gp_object *merged,
                  gp_link_blame *blame, GError **error) {
    *blame = (gp_link_blame){0};
    unsigned flags = 0;
    if (!check_symbols(parts, &flags, blame, error))
        return NULL;
    g_autoptr(GArray) pieces = g_array_sized_new(FALSE, FALSE, sizeof(gp_piece), parts->len);
    if (merged)
        g_array_append_val(pieces, ((gp_piece){GP_CODE_CUBIN, "inlined", merged->cubin->bytes}));
    GP_EACH(const gp_part, part, parts) {
        gp_piece piece = {GP_CODE_CUBIN, part->source->name, part->object->cubin->bytes};
        if (part->object->as_given)
            piece = (gp_piece){part->source->code_kind, piece.name, part->source->code};
        if (part->source->options->debug)
            flags |= GP_LINK_DEBUG;
        if (!part->lto)
            g_array_append_val(pieces, piece);
    }
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GBytes) image = gp_toolchain_link(toolchain, (const gp_piece *)(void *)pieces->data,
                                                pieces->len, flags, 0, &refusal);
    if (image && flags & GP_LINK_DEBUG) {
        g_autoptr(GBytes) for_debugger = gp_register_map_drop_suffixes(image);
        return gp_cubin_read(for_debugger, error);
    }
    if (image)
        return gp_cubin_read(image, error);
    blame->refused = gp_error_status(refusal) == PLUGIN_ERROR_SOURCE;
    if (blame->refused)
        explain_refusal(toolchain, parts, refusal->message, blame, error);
    else
        g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}
