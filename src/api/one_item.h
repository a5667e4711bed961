// For the public functions that are a transaction of one item.
#ifndef GP_API_ONE_ITEM_H
#define GP_API_ONE_ITEM_H

#include <gpuplug/transaction.h>

// Commits the transaction if its item was `added`, and drops it otherwise.
static inline plugin_status gp_commit_if(plugin_status added, plugin_transaction *transaction,
                                         plugin_error **error) {
    if (added == PLUGIN_OK)
        return plugin_transaction_commit(transaction, error);
    plugin_transaction_drop(transaction);
    return added;
}

#endif
