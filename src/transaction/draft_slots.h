// The part of the apply stage that deals with slots.
#ifndef GP_TRANSACTION_DRAFT_SLOTS_H
#define GP_TRANSACTION_DRAFT_SLOTS_H

#include "transaction/transaction.h"

// Makes the slots follow the draft's units, applies the changes to slots, and numbers the new ones.
// Blames a change on failure.
gboolean gp_draft_slots(plugin_transaction *transaction, GError **error);

#endif
