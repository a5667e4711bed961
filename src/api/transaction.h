// What the control socket needs of transactions and their events, beyond the public API.
#ifndef GP_API_TRANSACTION_H
#define GP_API_TRANSACTION_H

#include <gpuplug/runtime.h>
#include <gpuplug/transaction.h>

// plugin_transaction_load_manifest() for text that no user has seen, so that errors name no place
// in it. The transaction must be open, and its runtime this process's own.
plugin_status gp_transaction_load_generated(plugin_transaction *transaction, const char *text,
                                            plugin_error **error);

// Says where the items so far come from, as an event's `origin`.
void gp_transaction_set_origin(plugin_transaction *transaction, const char *origin);

// As gp_add_follower() and gp_remove_follower().
bool gp_follow_events(plugin_runtime *runtime, plugin_event_callback function, void *data,
                      unsigned most);
void gp_unfollow_events(plugin_runtime *runtime, const void *data);

#endif
