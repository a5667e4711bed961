// The parts of gp_stage_apply(). Each edits the transaction's draft, and blames a change on
// failure.
#ifndef GP_TRANSACTION_DRAFT_H
#define GP_TRANSACTION_DRAFT_H

#include "transaction/transaction.h"

// Makes the slots follow the draft's units, applies the changes to slots, and numbers the new ones.
gboolean gp_draft_slots(plugin_transaction *transaction, GError **error);

// Points a named slot at what it refers to, unless that is gone or has another interface.
gboolean gp_draft_resolve(const plugin_transaction *transaction, gp_slot *slot, GError **error);

// Adds an assignment. Takes `key`.
void gp_draft_assign(plugin_transaction *transaction, char *key, gp_value *value,
                     gboolean by_prefix);

// Whether a change only takes back a line of a manifest, whose subject may be gone already.
gboolean gp_is_undoing(const plugin_transaction *transaction, const gp_change *change);

// Loops over the changes of one kind that have not been left out.
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are declared
#define GP_EACH_CHANGE(change, transaction, wanted)                                                \
    for (guint change##_index = 0; change##_index < (transaction)->changes->len; change##_index++) \
        for (gp_change *change = (transaction)->changes->pdata[change##_index];                    \
             change && change->kind == (wanted) && !change->error; change = NULL)
// NOLINTEND(bugprone-macro-parentheses)

#endif
