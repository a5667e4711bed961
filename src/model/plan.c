#include "model/plan.h"

gp_image *gp_plan_parts(const gp_model *model) {
    gp_image *image = gp_image_new();
    for (guint i = 0; i < model->order->len; i++) {
        const gp_unit *unit = model->order->pdata[i];
        gp_image_add_part(image, unit->source, unit->object);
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

void gp_plan_slots(gp_image *image, const gp_model *model) {
    g_array_set_size(image->slots, model->numbered->len);
    GP_EACH_VALUE(const gp_slot, slot, model->slots) {
        gp_slot_plan *plan = &g_array_index(image->slots, gp_slot_plan, slot->number);
        plan->type = slot->type;
        if (slot->unit) {
            plan->part = gp_model_part(model, slot->unit);
            plan->export = gp_object_export(g_array_index(image->parts, gp_part, plan->part).object,
                                            slot->export->name);
        }
    }
    for (guint part = 0; part < image->parts->len; part++) {
        GP_EACH(const gp_declaration, declared,
                g_array_index(image->parts, gp_part, part).object->slots) {
            const gp_slot *slot = g_hash_table_lookup(model->slots, declared->name);
            const gp_numbering numbering = {part, declared->record, slot->number};
            g_array_append_val(image->numberings, numbering);
        }
    }
    image->stack = stack_for(image->parts);
}
