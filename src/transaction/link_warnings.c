#include "transaction/link_warnings.h"

#include "model/plan.h"
#include "toolchain/names.h"

// Emits a warning at the line of `source` that has `name`.
G_GNUC_PRINTF(4, 5)
static void warn_about(plugin_runtime *runtime, const gp_source *source, const char *name,
                       const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const gp_location at = gp_source_locate(source, name);
    g_autoptr(GString) message = g_string_new(NULL);
    gp_diagnostic_render(message,
                         &(plugin_diagnostic){PLUGIN_SEVERITY_WARNING, at.file, at.line, 0, text});
    gp_emit(runtime, PLUGIN_EVENT_WARNING, source->name, "%s", message->str);
}

// A kernel that now has this many registers and needs fewer by itself: the user's, if there is one.
static const char *raised_kernel(const gp_image *image, unsigned registers, unsigned *own) {
    // Up to this many registers, a multiprocessor loses little occupancy.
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

static void warn_of_costs(const plugin_transaction *transaction, const gp_unit *unit) {
    plugin_runtime *runtime = transaction->runtime;
    const gp_source *source = unit->source;
    const char *warnings = unit->object->warnings;
    if (warnings && *warnings)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, source->name, "%s", warnings);
    GP_EACH(const gp_export, export, unit->object->exports) {
        unsigned own = 0;
        const char *kernel = export->kernel || source->options->max_registers
                                 ? NULL
                                 : raised_kernel(transaction->image, export->registers, &own);
        if (kernel)
            warn_about(runtime, source, export->name,
                       "'%s' uses %u registers, which raises its callers' too (%s needs %u by "
                       "itself); 'max_registers' caps it",
                       export->name, export->registers, kernel, own);
        if (export->recursive && !source->options->stack)
            warn_about(runtime, source, export->name,
                       "'%s' is recursive, so its stack cannot be worked out; it gets %d bytes in "
                       "each thread, which 'stack' changes",
                       export->name, GP_RECURSION_STACK);
    }
}

static void warn_of_plain_code(plugin_runtime *runtime, const gp_unit *unit) {
    const char *reason = unit->object->why_plain;
    if (reason)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, unit->source->name,
                "%s: warning: this code has no PTX that can be rewritten (%s). Its variables, and "
                "those of code that it shares any with, move at each commit with new code, and "
                "while it is loaded no function pointer outlasts such a commit%s",
                gp_source_label(unit->source), reason,
                unit->source->code ? "; build it with nvcc -dc -arch=sm_XX, which includes PTX"
                                   : "");
}

// By name: the dispatcher's unit that defines each variable that other code can name.
static GHashTable *dispatchers_variables(const gp_model *draft) {
    GHashTable *owners = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 1; i < draft->order->len; i++) {
        gp_unit *unit = draft->order->pdata[i];
        if (!unit->source->dispatcher)
            break;
        GP_EACH(const gp_variable, variable, unit->object->variables) {
            if (variable->nameable && !variable->definition->local)
                g_hash_table_insert(owners, (char *)variable->name, unit);
        }
    }
    return owners;
}

static void warn_of_private_copies(const plugin_transaction *transaction, const gp_unit *plugin,
                                   GHashTable *owners) {
    GP_EACH(const gp_variable, variable, plugin->object->variables) {
        const gp_unit *owner = g_hash_table_lookup(owners, variable->name);
        if (!owner || variable->definition->local || gp_shape_is_const(&variable->shape) ||
            !(gp_is_new_unit(transaction, plugin) || gp_is_new_unit(transaction, owner)))
            continue;
        warn_about(
            transaction->runtime, plugin->source, variable->name,
            "this plugin has a copy of its own of '%s', which %s defines too; to use that one, "
            "list it in the option 'share' or declare it extern, or else make it static",
            variable->name, gp_source_label(owner->source));
    }
}

void gp_warn_about_link(const plugin_transaction *transaction) {
    const GPtrArray *order = transaction->draft->order;
    g_autoptr(GHashTable) owners = dispatchers_variables(transaction->draft);
    for (guint i = 1; i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        if (!unit->source->dispatcher)
            warn_of_private_copies(transaction, unit, owners);
        if (!gp_is_new_unit(transaction, unit))
            continue;
        warn_of_costs(transaction, unit);
        warn_of_plain_code(transaction->runtime, unit);
    }
}
