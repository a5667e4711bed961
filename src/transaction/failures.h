// Keeps the errors of failed changes for plugin_inspect(), until they are mended.
#ifndef GP_TRANSACTION_FAILURES_H
#define GP_TRANSACTION_FAILURES_H

#include "transaction/transaction.h"

// These four need the right to prepare.

// How many optional changes have failed, so that the transaction goes on without them.
guint gp_count_left_out(const plugin_transaction *transaction);

// Records each change's error. One that was left out has no caller to tell, so it gets an event.
void gp_record_failed_changes(const plugin_transaction *transaction);

// Records the failure of the whole transaction as the runtime's last error.
void gp_record_failure(const plugin_transaction *transaction, const GError *failure);

// Forgets the errors of the plugins that a commit has loaded, unloaded or rolled back, and returns
// their names.
GPtrArray *gp_forget_resolved_failures(const plugin_transaction *transaction);

// Sends the event for each of these plugins or paths.
void gp_emit_mended(plugin_runtime *runtime, const GPtrArray *subjects);

// The rest need the runtime's lock.

// `subject` is what a change has to be about to mend it, or NULL for any.
void gp_set_last_error(plugin_runtime *runtime, const char *subject, const char *message);
void gp_mend_last_error(plugin_runtime *runtime, const char *subject);

#endif
