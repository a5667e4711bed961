// Puts a draft in the state directory before it goes live.
#include "base/trace.h"
#include "state/settings.h"
#include "state/state.h"
#include "transaction/draft.h"
#include "transaction/stages.h"

// Inlined forms and the kernels that a launch adds are no state, and so wait for no disk.
static gboolean is_recorded(const plugin_transaction *transaction) {
    const GPtrArray *changes = transaction->changes;
    return transaction->runtime->state && changes->len &&
           ((const gp_change *)changes->pdata[0])->kind < GP_CHANGE_TEMPLATE_INSTANCE;
}

static GHashTable *authors_by_key(const plugin_transaction *transaction) {
    GHashTable *authors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < transaction->changes->len; i++) {
        gp_change *change = transaction->changes->pdata[i];
        if (gp_change_applies(change) &&
            (change->kind == GP_CHANGE_BIND || change->kind == GP_CHANGE_INSTANCE))
            g_hash_table_insert(authors, gp_key_of_change(transaction->draft, change), change);
    }
    GP_EACH(const gp_assignment, assignment, transaction->assignments) {
        if (!assignment->by_prefix)
            g_hash_table_insert(authors, gp_key_of_value(assignment->key),
                                (gp_change *)assignment->author);
    }
    return authors;
}

// The program may have rebound or set something since the prepare.
static gboolean catch_up(plugin_transaction *transaction, GError **error) {
    GP_LOCK_SCOPE(&transaction->runtime->lock);
    return !transaction->differs || gp_draft_catch_up(transaction, error);
}

gboolean gp_stage_record(plugin_transaction *transaction, GError **error) {
    if (!is_recorded(transaction))
        return TRUE;
    GP_TRACE_SCOPE("record", NULL);
    if (!catch_up(transaction, error))
        return FALSE;
    g_autoptr(GHashTable) authors = authors_by_key(transaction);
    json_auto_t *notes = transaction->notes ? transaction->notes(transaction->data) : NULL;
    const gp_record record = {transaction->draft, authors, transaction->time, notes};
    transaction->recorded =
        gp_state_record(transaction->runtime->state, &record, transaction->restores ? NULL : error);
    // What is restored is on the disk already, so a full one need not keep it from being served.
    return transaction->recorded || transaction->restores;
}

void gp_stage_settle(plugin_transaction *transaction, gboolean went_live, GPtrArray *warnings) {
    if (transaction->recorded)
        gp_state_settle(transaction->runtime->state, went_live, warnings);
    transaction->recorded = FALSE;
}
