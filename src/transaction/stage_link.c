// Links a draft, and finds out who is to blame if that fails.
#include "base/error.h"
#include "model/plan.h"
#include "transaction/link_warnings.h"
#include "transaction/refit.h"
#include "transaction/stages.h"

#include <string.h>

// The first new plugin with which the link fails, by bisection; NULL if it fails without any.
static const gp_source *find_culprit(const plugin_transaction *transaction, const GArray *parts) {
    g_autoptr(GArray) trial = g_array_new(FALSE, FALSE, sizeof(gp_part));
    g_autoptr(GArray) new_plugins = g_array_new(FALSE, FALSE, sizeof(gp_part));
    for (guint i = 0; i < parts->len; i++) {
        const gp_unit *unit = transaction->draft->order->pdata[i];
        g_array_append_val(
            !unit->source->dispatcher && gp_is_new_unit(transaction, unit) ? new_plugins : trial,
            g_array_index(parts, gp_part, i));
    }
    const guint old_count = trial->len;
    guint low = 0; // the fewest new plugins that may fail
    for (guint high = new_plugins->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        g_array_append_vals(g_array_set_size(trial, old_count), new_plugins->data, middle);
        gp_link_blame ignored;
        g_autoptr(gp_cubin) linked =
            gp_link(transaction->runtime->toolchain, trial, NULL, &ignored, NULL);
        if (linked)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? g_array_index(new_plugins, gp_part, low - 1).source : NULL;
}

gboolean gp_stage_link(plugin_transaction *transaction, GError **error) {
    const gp_model *draft = transaction->draft;
    const guint replaced = transaction->replacements->len;
    if (!gp_refit_for_plain_code(transaction, error) ||
        (transaction->replacements->len == replaced &&
         !gp_refit_for_programs_constants(transaction, error)) ||
        transaction->replacements->len != replaced)
        return FALSE;
    g_clear_pointer(&transaction->image, gp_image_free);
    gp_image *image = transaction->image = gp_plan_parts(draft);
    gp_link_blame blame;
    image->linked = gp_link(transaction->runtime->toolchain, image->parts, NULL, &blame, error);
    if (image->linked && gp_plan_finish(image, draft, &blame.source, error)) {
        if (gp_refit_held_functions(transaction))
            return FALSE;
        gp_warn_about_link(transaction);
        return TRUE;
    }
    if ((blame.registers && gp_refit_registers(transaction, &blame)) ||
        (blame.constants && gp_refit_constant_words(transaction))) {
        g_clear_error(error);
        return FALSE;
    }
    if (!blame.source && blame.refused)
        blame.source = find_culprit(transaction, image->parts);
    if (blame.source && !gp_error_is_located(*error))
        gp_error_locate(error, GP_IN_FILE(gp_source_label(blame.source)));
    return gp_blame(blame.source ? gp_author_of(transaction, blame.source->name) : NULL, error);
}
