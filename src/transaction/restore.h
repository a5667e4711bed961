// Brings a runtime back to what its state directory holds, and keeps the start of a program from
// undoing that.
#ifndef GP_TRANSACTION_RESTORE_H
#define GP_TRANSACTION_RESTORE_H

#include "transaction/transaction.h"

// These need the right to prepare, and do nothing without a state directory.

// Before the compile stage: adds the recorded changes that wait for what the transaction loads.
void gp_add_waiting_changes(plugin_transaction *transaction);

// After it: marks as `skipped` a load of what is held back, and a call with which the program only
// repeats itself after a restart. It fails if a caller would then be left with no version.
gboolean gp_skip_overruled_changes(plugin_transaction *transaction, GError **error);

// As plugin_transaction_release(); it needs no right.
gboolean gp_add_releases(plugin_transaction *transaction, const char *name, GError **error);

#endif
