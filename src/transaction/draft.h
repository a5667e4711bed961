// Edits to a transaction's draft that both the apply stage and the check at commit make.
#ifndef GP_TRANSACTION_DRAFT_H
#define GP_TRANSACTION_DRAFT_H

#include "transaction/transaction.h"

// Adds an assignment. Takes `key`.
void gp_draft_assign(plugin_transaction *transaction, const gp_change *author, char *key,
                     gp_value *value, gboolean by_prefix);

// The set of prefixes, "plugin/" or "instance\n", of the keys whose values the transaction forgets.
GHashTable *gp_draft_forgotten(const plugin_transaction *transaction);

// Points a named slot at what it refers to, unless that is gone or has another interface.
gboolean gp_draft_resolve(const plugin_transaction *transaction, gp_slot *slot, GError **error);

// Brings into the draft the rebinds and values since it was copied. Needs the runtime's lock.
gboolean gp_draft_catch_up(plugin_transaction *transaction, GError **error);

// Whether a change only takes back a line of a watched manifest, whose subject may be gone already.
gboolean gp_is_undoing(const gp_change *change);

// "named slot" or "instance", for a message.
const char *gp_slot_kind_name(const gp_slot *slot);

#endif
