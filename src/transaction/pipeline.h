// Runs a transaction through its stages. `error` may not be NULL.
#ifndef GP_TRANSACTION_PIPELINE_H
#define GP_TRANSACTION_PIPELINE_H

#include "transaction/queue.h"

// As plugin_transaction_prepare(). On failure the transaction is open again.
gboolean gp_transaction_prepare(plugin_transaction *transaction, GError **error);

// These do what the public functions of the same names do, and free the transaction.
gboolean gp_transaction_commit(plugin_transaction *transaction, GError **error);
gboolean gp_transaction_submit(plugin_transaction *transaction, gp_priority priority,
                               gboolean *pending, GError **error);
void gp_transaction_drop(plugin_transaction *transaction);

// Commits a transaction of one change, which it takes.
gboolean gp_commit_change(plugin_runtime *runtime, gp_change *change, GError **error);

#endif
