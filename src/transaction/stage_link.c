// Links a draft, and finds out who is to blame if that fails.
#include "base/error.h"
#include "model/plan.h"
#include "toolchain/link/image_symbols.h"
#include "toolchain/object/names.h"
#include "transaction/stages.h"

#include <string.h>

// A kernel's launch bounds can allow fewer registers than the default cap.
static gboolean compile_to_fit(plugin_transaction *transaction, const gp_link_blame *blame) {
    plugin_runtime *runtime = transaction->runtime;
    plugin_load_options options = *blame->source->options;
    if (blame->source->ours || !blame->source->text || blame->registers < GP_FEWEST_REGISTERS ||
        (options.max_registers && options.max_registers <= blame->registers))
        return FALSE;
    options.max_registers = blame->registers;
    g_autoptr(gp_unit) unit =
        gp_copy_unit(runtime, g_hash_table_lookup(transaction->draft->units, blame->source->name));
    if (!gp_unit_recompile(unit, runtime->toolchain, &options, NULL))
        return FALSE;
    g_ptr_array_add(transaction->replacements, g_steal_pointer(&unit));
    return TRUE;
}

// The first new plugin with which the link fails, by bisection; NULL if it fails without any.
static const gp_source *find_culprit(const plugin_transaction *transaction, const GArray *parts) {
    g_autoptr(GArray) trial = g_array_new(FALSE, FALSE, sizeof(gp_part));
    g_autoptr(GArray) newcomers = g_array_new(FALSE, FALSE, sizeof(gp_part));
    for (guint i = 0; i < parts->len; i++) {
        const gp_unit *unit = transaction->draft->order->pdata[i];
        g_array_append_val(
            !unit->source->dispatcher && gp_is_new_unit(transaction, unit) ? newcomers : trial,
            g_array_index(parts, gp_part, i));
    }
    const guint settled = trial->len;
    guint low = 0; // the fewest newcomers that may fail
    for (guint high = newcomers->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        g_array_append_vals(g_array_set_size(trial, settled), newcomers->data, middle);
        gp_link_blame ignored;
        g_autoptr(gp_cubin) linked =
            gp_link(transaction->runtime->toolchain, trial, 0, &ignored, NULL);
        if (linked)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? g_array_index(newcomers, gp_part, low - 1).source : NULL;
}

// A kernel that now has this many registers and needs fewer by itself: the user's, if there is one.
static const char *raised_kernel(const gp_image *image, unsigned registers, unsigned *own) {
    // Up to here a multiprocessor loses little occupancy.
    enum { HARMLESS = 40 };
    const char *ours = NULL;
    for (guint i = 0; registers > HARMLESS && i < image->linked->count; i++) {
        const gp_symbol *linked = &image->linked->symbols[i];
        if (linked->kind != GP_SYMBOL_KERNEL || linked->registers < registers)
            continue;
        GP_EACH(const gp_part, part, image->parts) {
            GP_EACH(const gp_kernel_name, kernel, part->object->kernels) {
                if (kernel->symbol->registers >= registers ||
                    !g_str_equal(kernel->symbol->name, linked->name))
                    continue;
                *own = kernel->symbol->registers;
                if (!part->source->ours)
                    return kernel->name;
                ours = "a built-in operation";
            }
        }
    }
    return ours;
}

static void warn_about(const plugin_transaction *transaction, const gp_unit *unit) {
    plugin_runtime *runtime = transaction->runtime;
    const gp_source *source = unit->source;
    const char *warnings = gp_get_text(unit->object->entry, "warnings");
    if (warnings && *warnings)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, source->name, "%s", warnings);
    GP_EACH(const gp_export, export, unit->object->exports) {
        unsigned own = 0;
        const char *kernel = export->kernel || source->options->max_registers
                                 ? NULL
                                 : raised_kernel(transaction->image, export->registers, &own);
        g_autofree char *place =
            kernel || export->recursive ? gp_source_place(source, export->name) : NULL;
        if (kernel)
            gp_emit(runtime, PLUGIN_EVENT_WARNING, source->name,
                    "%s: warning: '%s' uses %u registers, which raises its callers' too (%s needs "
                    "%u by itself); 'max_registers' caps it",
                    place, export->name, export->registers, kernel, own);
        if (export->recursive && !source->options->stack)
            gp_emit(runtime, PLUGIN_EVENT_WARNING, source->name,
                    "%s: warning: '%s' is recursive, so its stack cannot be worked out; it gets %d "
                    "bytes in each thread, which 'stack' changes",
                    place, export->name, GP_RECURSION_STACK);
    }
}

gboolean gp_stage_link(plugin_transaction *transaction, GError **error) {
    const gp_model *draft = transaction->draft;
    g_clear_pointer(&transaction->image, gp_image_free);
    gp_image *image = transaction->image = gp_plan_parts(draft);
    gp_link_blame blame;
    image->linked = gp_link(transaction->runtime->toolchain, image->parts, 0, &blame, error);
    if (image->linked)
        gp_plan_slots(image, draft);
    if (image->linked && gp_check_image_symbols(image, &blame.source, error)) {
        for (guint i = 1; i < draft->order->len; i++) {
            if (gp_is_new_unit(transaction, draft->order->pdata[i]))
                warn_about(transaction, draft->order->pdata[i]);
        }
        return TRUE;
    }
    if (blame.registers && compile_to_fit(transaction, &blame)) {
        g_clear_error(error);
        return FALSE;
    }
    if (!blame.source && blame.refused)
        blame.source = find_culprit(transaction, image->parts);
    if (blame.source && !strstr((*error)->message, ": error: "))
        g_prefix_error(error, "%s: error: ", gp_source_label(blame.source));
    return gp_blame(blame.source ? gp_author_of(transaction, blame.source->name) : NULL, error);
}
