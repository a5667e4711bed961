#include "model/plan.h"

#include "toolchain/link/image_symbols.h"

gp_image *gp_plan_parts(const gp_model *model) {
    gp_image *image = gp_image_new();
    for (guint i = 0; i < model->order->len; i++) {
        const gp_unit *unit = model->order->pdata[i];
        gp_image_add_part(image, unit->source, unit->object, unit->types);
    }
    return image;
}

// With one recursive function in the link, no caller's stack is known. So the limit has to cover
// the dispatcher's frames and then the hungriest plugin, recursive or not.
static size_t stack_for(const GArray *parts) {
    enum { SPARE = 1024 };
    size_t dispatcher = 0;
    size_t plugin = 0;
    GP_EACH(const gp_part, part, parts) {
        const unsigned asked = part->source->options->stack;
        const size_t own = part->object->frames + (asked                     ? asked
                                                   : part->object->recursive ? GP_RECURSION_STACK
                                                                             : 0);
        if (part->source->dispatcher)
            dispatcher += own;
        else
            plugin = MAX(plugin, own);
    }
    return (dispatcher + plugin + SPARE + 15) / 16 * 16;
}

GArray *gp_plan_slots(const gp_image *image, const gp_model *model) {
    GArray *slots = g_array_new(FALSE, TRUE, sizeof(gp_slot_plan));
    g_array_set_size(slots, model->numbered->len);
    GP_EACH_VALUE(const gp_slot, slot, model->slots) {
        gp_slot_plan *plan = &g_array_index(slots, gp_slot_plan, slot->number);
        plan->type = slot->type;
        if (!slot->unit)
            continue;
        plan->part = gp_model_part(model, slot->unit);
        const gp_object *wrapped = g_array_index(image->parts, gp_part, plan->part).wrapped;
        plan->export = wrapped ? gp_object_export(wrapped, slot->export->name) : slot->export;
    }
    return slots;
}

gboolean gp_plan_finish(gp_image *image, const gp_model *model, const gp_source **culprit,
                        GError **error) {
    gp_image_set_slots(image, gp_plan_slots(image, model));
    for (guint part = 0; part < image->parts->len; part++) {
        GP_EACH(const gp_declaration, declared,
                gp_part_form(&g_array_index(image->parts, gp_part, part))->slots) {
            const gp_slot *slot = g_hash_table_lookup(model->slots, declared->name);
            const gp_numbering numbering = {part, declared->record, declared->name, slot->number};
            g_array_append_val(image->numberings, numbering);
        }
    }
    image->stack = stack_for(image->parts);
    image->addresses = gp_addresses_new(image->parts, image->merged, error);
    return image->addresses && gp_check_image_symbols(image, culprit, error);
}
