#include "transaction/fit.h"

#include "transaction/draft.h"
#include "transaction/inlined_form.h"

// Whether a bind that changed nothing when it was applied would change something now.
static gboolean has_overtaken_bind(const plugin_transaction *transaction) {
    GP_EACH_CHANGE(change, transaction, GP_CHANGE_BIND) {
        const gp_slot *wanted = g_hash_table_lookup(transaction->draft->slots, change->name);
        const gp_slot *live = g_hash_table_lookup(transaction->runtime->model->slots, change->name);
        if (wanted && live && g_strcmp0(wanted->refers_to, live->refers_to) != 0)
            return TRUE;
    }
    return FALSE;
}

gp_fit gp_check_fit(plugin_transaction *transaction, GError **error) {
    if (!transaction->differs)
        return has_overtaken_bind(transaction) ? GP_FIT_STALE : GP_FIT_OK;
    const gp_inlined_form *form = gp_inlined_form_of(transaction);
    if (form && !gp_inlined_form_is_current(form, transaction->runtime))
        return GP_FIT_STALE;
    return gp_draft_catch_up(transaction, error) ? GP_FIT_OK : GP_FIT_FAILED;
}
