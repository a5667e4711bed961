#include "transaction/inlining.h"

#include "base/error.h"
#include "model/plan.h"
#include "toolchain/compiler/run.h"
#include "toolchain/link/lto.h"
#include "toolchain/link/merge.h"
#include "toolchain/names.h"
#include "toolchain/object/arithmetic.h"

static gboolean declares(const gp_unit *unit, const gp_slot *slot) {
    return unit->source->dispatcher && gp_object_declares_slot(unit->object, slot->name);
}

static const gp_slot *target_of(const gp_model *draft, const gp_slot *slot) {
    return gp_model_slot(draft, slot->target);
}

static const char *obstacle(const gp_model *draft, const gp_slot *slot) {
    const gp_slot *target = target_of(draft, slot);
    if (!target)
        return "nothing is bound to it";
    const char *plugins = gp_inlining_obstacle(target->unit->source, target->export);
    if (plugins)
        return plugins;
    for (guint i = 1; i < draft->order->len; i++) {
        const gp_unit *unit = draft->order->pdata[i];
        if (declares(unit, slot))
            return unit->source->options->debug ? "its kernels are compiled for debugging" : NULL;
    }
    return "no dispatcher code declares it with PLUGIN_SLOT";
}

// Why the slot's plugin cannot share an LTO link with the rest, or NULL. `chosen` is a plugin that
// is in that link already, or NULL.
static char *arithmetic_conflict(const gp_model *draft, const gp_slot *slot,
                                 const gp_unit *chosen) {
    const gp_source *plugin = target_of(draft, slot)->unit->source;
    char *conflict = NULL;
    for (guint i = 1; !conflict && i < draft->order->len; i++) {
        const gp_unit *unit = draft->order->pdata[i];
        if (declares(unit, slot))
            conflict = gp_arithmetic_conflict(plugin, unit->source);
    }
    return conflict || !chosen ? conflict : gp_arithmetic_conflict(plugin, chosen->source);
}

// The slots that are marked inline. Each is pinned, or has the reason why not.
static GPtrArray *choose_slots(const gp_model *draft) {
    GPtrArray *marked = g_ptr_array_new();
    const gp_unit *chosen = NULL;
    for (guint number = 0; number < draft->numbered->len; number++) {
        gp_slot *slot = draft->numbered->pdata[number];
        if (!slot || !slot->wants_inline)
            continue;
        const char *reason = obstacle(draft, slot);
        g_autofree char *conflict = reason ? NULL : arithmetic_conflict(draft, slot, chosen);
        gp_slot_set(&slot->reason, reason ? reason : conflict);
        slot->pinned = !slot->reason;
        chosen = slot->pinned ? target_of(draft, slot)->unit : chosen;
        g_ptr_array_add(marked, slot);
    }
    return marked;
}

static void keep_on_table(gp_slot *slot, const char *reason) {
    slot->pinned = FALSE;
    gp_slot_set(&slot->reason, reason);
}

// Swaps a part's cubin for its LTO-IR, if a pinned slot needs that. If it fails, those slots stay
// on the table.
static void convert(const gp_toolchain *toolchain, const gp_model *draft, const GPtrArray *marked,
                    gp_part *part, const gp_unit *unit) {
    static const char *const starts[] = {GP_PIN_START, GP_V1_PIN_START};
    g_autoptr(GPtrArray) names = gp_strings_new();
    g_autoptr(GPtrArray) concerned = g_ptr_array_new();
    g_autoptr(GArray) pins = g_array_new(TRUE, FALSE, sizeof(plugin_pair));
    for (guint i = 0; i < marked->len; i++) {
        gp_slot *slot = marked->pdata[i];
        if (slot->pinned && (declares(unit, slot) || target_of(draft, slot)->unit == unit)) {
            g_ptr_array_add(concerned, slot);
            for (size_t k = 0; k < G_N_ELEMENTS(starts); k++) {
                gp_strings_add(names, "%s%s", starts[k], slot->name);
                const plugin_pair pin = {names->pdata[names->len - 1],
                                         target_of(draft, slot)->export->name};
                g_array_append_val(pins, pin);
            }
        }
    }
    if (!concerned->len)
        return;
    g_autoptr(GError) failure = NULL;
    if (unit->source->dispatcher)
        gp_dispatcher_lto(toolchain, part, &failure);
    else
        gp_plugin_lto(toolchain, part, (const plugin_pair *)(void *)pins->data, &failure);
    for (guint i = 0; failure && i < concerned->len; i++)
        keep_on_table(concerned->pdata[i], failure->message);
}

// A launch that fits the table form must still fit.
static unsigned register_cap(const gp_image *image) {
    unsigned cap = GP_PLUGIN_REGISTERS;
    GP_EACH(const gp_part, part, image->parts) {
        for (guint i = 0; part->lto && i < gp_part_form(part)->cubin->count; i++)
            cap = MAX(cap, gp_part_form(part)->cubin->symbols[i].registers);
    }
    return cap;
}

static gboolean link_inlined(const gp_toolchain *toolchain, gp_image *image, const gp_model *draft,
                             GError **error) {
    gp_link_blame ignored;
    image->merged = gp_link_merge(toolchain, image->parts, register_cap(image), error);
    if (image->merged)
        image->linked = gp_link(toolchain, image->parts, image->merged, &ignored, error);
    return image->linked && gp_plan_finish(image, draft, &ignored.source, error);
}

// LTO drops an address only where the code that it sees cannot store it. Code that has gone may
// have done so: an earlier version, for which the function is held, or a plugin that called the
// dispatcher.
static gboolean may_be_stored(const gp_function *function, const gp_image *table,
                              const gp_model *draft) {
    const gp_source *source = g_array_index(table->parts, gp_part, function->part).source;
    return (source->dispatcher && draft->dispatcher_called) ||
           (source->held_functions &&
            g_strv_contains((const char *const *)source->held_functions, function->name));
}

static gboolean keeps_function_pointers(const gp_image *image, const gp_model *draft,
                                        GError **error) {
    g_autoptr(gp_image) table = gp_plan_parts(draft);
    g_autoptr(gp_addresses) before = gp_addresses_new(table->parts, NULL, error);
    g_autoptr(GPtrArray) lost = before ? gp_addresses_find_lost(before, image->addresses) : NULL;
    for (guint i = 0; lost && i < lost->len; i++) {
        const gp_function *function = lost->pdata[i];
        if (may_be_stored(function, table, draft))
            return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                           "LTO would lose the address of '%s', which the program may hold",
                           function->name);
    }
    return lost != NULL;
}

gp_image *gp_inline_slots(const gp_toolchain *toolchain, gp_model *draft) {
    g_autoptr(GPtrArray) marked = choose_slots(draft);
    g_autoptr(gp_image) image = gp_plan_parts(draft);
    for (guint i = 1; i < draft->order->len; i++)
        convert(toolchain, draft, marked, &g_array_index(image->parts, gp_part, i),
                draft->order->pdata[i]);
    gboolean any = FALSE;
    for (guint i = 0; i < marked->len; i++)
        any |= ((const gp_slot *)marked->pdata[i])->pinned;
    if (!any)
        return NULL;

    g_autoptr(GError) failure = NULL;
    if (link_inlined(toolchain, image, draft, &failure) &&
        keeps_function_pointers(image, draft, &failure))
        return g_steal_pointer(&image);
    for (guint i = 0; i < marked->len; i++) {
        if (((const gp_slot *)marked->pdata[i])->pinned)
            keep_on_table(marked->pdata[i], failure->message);
    }
    return NULL;
}
