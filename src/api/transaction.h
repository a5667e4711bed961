// What the control socket needs of transactions, beyond the public API.
#ifndef GP_API_TRANSACTION_H
#define GP_API_TRANSACTION_H

#include <gpuplug/transaction.h>

// plugin_transaction_load_manifest() for text that no user has seen, so that errors name no place
// in it. The transaction must be open, and its runtime this process's own.
plugin_status gp_transaction_load_generated(plugin_transaction *transaction, const char *text,
                                            plugin_error **error);

#endif
