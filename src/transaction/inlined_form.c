#include "transaction/inlined_form.h"

#include "base/thread.h"
#include "transaction/inlining.h"

static void free_form(void *data) {
    gp_inlined_form *form = data;
    g_clear_pointer(&form->image, gp_image_free);
    gp_model_free(form->model);
    g_free(form);
}

gp_change *gp_inlined_form_build(plugin_runtime *runtime) {
    gp_inlined_form *form = g_new0(gp_inlined_form, 1);
    gp_mutex_lock(&runtime->lock);
    form->revision = runtime->inlining_revision;
    form->model = gp_model_copy(runtime->model);
    gp_model_index(form->model, runtime->builtin, runtime->slot_names->len);
    gp_mutex_unlock(&runtime->lock);

    const gint64 start = g_get_monotonic_time();
    form->image = gp_inline_slots(runtime->toolchain, form->model);
    form->link_ms = gp_ms_since(start);

    gp_change *change = gp_change_new(GP_CHANGE_INLINED_FORM, "inlined form", NULL);
    change->form = form;
    change->free_form = free_form;
    return change;
}

void gp_inlined_form_apply(const gp_inlined_form *form, const gp_model *draft) {
    GP_EACH_VALUE(gp_slot, slot, draft->slots) {
        const gp_slot *built = gp_model_slot(form->model, slot->number);
        slot->pinned = built && built->pinned;
        gp_slot_set(&slot->reason, built ? built->reason : NULL);
    }
}

gboolean gp_inlined_form_is_current(const gp_inlined_form *form, const plugin_runtime *runtime) {
    return form->revision == runtime->inlining_revision;
}

void gp_invalidate_inlining(plugin_runtime *runtime) {
    gboolean wanted = FALSE;
    GP_EACH_VALUE(gp_slot, slot, runtime->model->slots) {
        wanted |= slot->wants_inline;
        gp_slot_set(&slot->reason, NULL);
    }
    runtime->inlining_revision++;
    if (!wanted)
        runtime->built_revision = runtime->inlining_revision;
    g_cond_broadcast(&runtime->changed);
}
