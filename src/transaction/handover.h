// Works out what state goes where at a commit, and has the device make it so.
#ifndef GP_TRANSACTION_HANDOVER_H
#define GP_TRANSACTION_HANDOVER_H

#include "transaction/transaction.h"

// Needs the gate, locked exclusively, and the runtime's lock, which it releases while the device
// works. Adds lines to `warnings`.
gboolean gp_hand_over(plugin_transaction *transaction, GPtrArray *warnings, GError **error);

#endif
