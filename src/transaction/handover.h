// Works out what state goes where at a commit, and has the device make it so.
#ifndef GP_TRANSACTION_HANDOVER_H
#define GP_TRANSACTION_HANDOVER_H

#include "transaction/transaction.h"

// `update` is NULL if the transaction has a generation. Needs the values and the gate, locked
// exclusively, and the runtime's lock, which it releases while the device works. Adds lines to
// `warnings`.
gboolean gp_hand_over(plugin_transaction *transaction, const gp_update *update, GPtrArray *warnings,
                      GError **error);

#endif
