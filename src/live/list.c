#include "live/list.h"

#include "base/snapshot.h"
#include "device/gpu/specialised.h"
#include "toolchain/names.h"
#include "toolchain/probe.h"

static guint64 known_type(const gp_model *model, const char *interface) {
    for (guint i = 0; i < model->order->len; i++) {
        GP_EACH(const gp_declaration, declared,
                ((const gp_unit *)model->order->pdata[i])->object->interfaces) {
            if (g_str_equal(declared->name, interface))
                return gp_interface_hash(declared->interface);
        }
    }
    GP_EACH_VALUE(const gp_slot, slot, model->slots) {
        g_autofree char *type = gp_interface_type(slot->interface);
        if (gp_is_same_type(type, interface))
            return slot->type;
    }
    return 0;
}

static guint64 find_type(plugin_runtime *runtime, const char *interface, GError **error) {
    gp_mutex_lock(&runtime->lock);
    gp_interface *declared = g_hash_table_lookup(runtime->model->interfaces, interface);
    guint64 type = declared ? 0 : known_type(runtime->model, interface);
    if (declared)
        g_atomic_rc_box_acquire(declared);
    gp_mutex_unlock(&runtime->lock);
    if (!type)
        type = gp_interface_type_of(runtime->toolchain, interface, declared, error);
    g_clear_pointer(&declared, gp_interface_unref);
    return type;
}

static const plugin_pair *list_parameters(plugin_slot_list *list, const gp_slot *slot) {
    GArray *pairs = gp_snapshot_pairs_new();
    for (guint i = 0; slot && slot->parameters && i < slot->export->parameters->fields->len; i++) {
        const gp_field *field = &g_array_index(slot->export->parameters->fields, gp_field, i);
        g_autoptr(gp_value) value =
            gp_value_decode((const char *)g_bytes_get_data(slot->parameters, NULL) + field->offset,
                            &field->shape, NULL);
        g_autofree char *text =
            value ? gp_value_format(value, &field->shape) : gp_shape_describe(&field->shape);
        gp_snapshot_add_pair(list, pairs, field->name, text);
    }
    return gp_snapshot_pairs(list, pairs);
}

static const plugin_slot_info *describe(plugin_slot_list *list, const plugin_runtime *runtime,
                                        const gp_slot *slot) {
    const gp_model *model = runtime->model;
    const gp_slot *reached = gp_model_slot(model, slot->target);
    plugin_slot_info info = {
        .slot = slot->number,
        .kind = slot->kind,
        .name = gp_snapshot_text(list, slot->name),
        .interface = gp_snapshot_own(list, gp_interface_type(slot->interface)),
        .target = gp_snapshot_text(list, slot->refers_to),
        .form = slot->pinned                          ? PLUGIN_FORM_INLINED
                : slot->wants_inline && !slot->reason ? PLUGIN_FORM_PROMOTING
                                                      : PLUGIN_FORM_TABLE,
        .reason = gp_snapshot_text(list, slot->reason),
        .parameters = list_parameters(list, reached),
    };
    if (reached && slot->kind == PLUGIN_SLOT_NAMED && !slot->wants_inline &&
        runtime->device->kind == PLUGIN_DEVICE_GPU) {
        char *reason = NULL;
        info.form = gp_specialised_form((gp_gpu *)runtime->device, slot->name, slot->target,
                                        reached->unit->object, &reason);
        info.reason = gp_snapshot_own(list, reason);
    }
    if (reached) {
        info.plugin = gp_snapshot_text(list, reached->unit->source->name);
        info.registers = reached->export->registers;
        info.stack_bytes = reached->export->stack;
        info.spill_bytes = reached->export->spills;
        info.recursive = reached->export->recursive;
    }
    return gp_snapshot_own(list, g_memdup2(&info, sizeof info));
}

plugin_slot_list *gp_list_slots(plugin_runtime *runtime, const char *interface, GError **error) {
    const guint64 type = interface ? find_type(runtime, interface, error) : 0;
    if (*error)
        return NULL;
    plugin_slot_list *made = gp_snapshot_new(sizeof *made);
    GP_LOCK_SCOPE(&runtime->lock);
    g_autoptr(GPtrArray) slots = gp_sorted_values(runtime->model->slots);
    const plugin_slot_info **infos =
        gp_snapshot_own(made, g_new0(const plugin_slot_info *, slots->len + 1));
    for (guint i = 0; i < slots->len; i++) {
        if (!type || ((const gp_slot *)slots->pdata[i])->type == type)
            infos[made->count++] = describe(made, runtime, slots->pdata[i]);
    }
    made->slots = infos;
    return made;
}
