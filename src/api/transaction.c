// Transactions, their items, and holds.
#include "api/transaction.h"

#include "base/error.h"
#include "transaction/pipeline.h"

// Only a transaction that has not been prepared takes items.
#define OPEN(transaction) ((transaction) != NULL && (transaction)->state == GP_STATE_OPEN)

plugin_transaction *plugin_transaction_new(plugin_runtime *runtime) {
    if (!runtime)
        return NULL;
    if (gp_is_inherited(runtime)) // every call on the transaction is refused
        return g_memdup2(&(plugin_transaction){.runtime = runtime}, sizeof(plugin_transaction));
    return gp_transaction_new(runtime);
}

static plugin_status add(plugin_transaction *transaction, gp_change *change, GError *failure,
                         plugin_error **error) {
    if (change)
        g_ptr_array_add(transaction->changes, change);
    return gp_finish(failure, error);
}

static plugin_status add_named(plugin_transaction *transaction, gp_change_kind kind,
                               const char *name, const char *text, gp_word_check check,
                               plugin_error **error) {
    GError *failure = NULL;
    gp_change *change = check(name, &failure) ? gp_change_new(kind, name, text) : NULL;
    return add(transaction, change, failure, error);
}

static gp_change *last_change(const plugin_transaction *transaction) {
    return transaction->changes->pdata[transaction->changes->len - 1];
}

static plugin_status add_load(plugin_transaction *transaction, gp_change_kind kind,
                              const char *path, const char *source,
                              const plugin_load_options *options, plugin_error **error) {
    GError *failure = NULL;
    gp_change *change = gp_change_new_load(kind, source ? NULL : path, source ? path : NULL, source,
                                           options, &failure);
    return add(transaction, change, failure, error);
}

plugin_status plugin_transaction_load(plugin_transaction *transaction, const char *path,
                                      const char *source, const plugin_load_options *options,
                                      plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && path != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    return add_load(transaction, GP_CHANGE_LOAD, path, source, options, error);
}

plugin_status plugin_transaction_load_dispatcher(plugin_transaction *transaction, const char *path,
                                                 const char *source,
                                                 const plugin_load_options *options,
                                                 plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && path != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    return add_load(transaction, GP_CHANGE_DISPATCHER, path, source, options, error);
}

plugin_status plugin_transaction_load_path(plugin_transaction *transaction, const char *path,
                                           const plugin_load_options *options,
                                           plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && path != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    GError *failure = NULL;
    gp_catalog_read_path(path, options, &transaction->runtime->toolchain->limits,
                         transaction->changes, &failure);
    return gp_finish(failure, error);
}

plugin_status plugin_transaction_load_manifest(plugin_transaction *transaction, const char *text,
                                               const char *directory, plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && text != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    GError *failure = NULL;
    gp_catalog_read_manifest(text, directory, &transaction->runtime->toolchain->limits,
                             transaction->changes, &failure);
    return gp_finish(failure, error);
}

plugin_status gp_transaction_load_generated(plugin_transaction *transaction, const char *text,
                                            plugin_error **error) {
    GError *failure = NULL;
    gp_catalog_read_generated(text, &transaction->runtime->toolchain->limits, transaction->changes,
                              &failure);
    return gp_finish(failure, error);
}

void gp_transaction_set_origin(plugin_transaction *transaction, const char *origin) {
    for (guint i = 0; i < transaction->changes->len; i++)
        ((gp_change *)transaction->changes->pdata[i])->from = g_strdup(origin);
}

bool gp_follow_events(plugin_runtime *runtime, plugin_event_callback function, void *data,
                      unsigned most) {
    return gp_add_follower(runtime, (gp_follower){function, data}, most);
}

void gp_unfollow_events(plugin_runtime *runtime, const void *data) {
    gp_remove_follower(runtime, data);
}

plugin_status plugin_transaction_unload(plugin_transaction *transaction, const char *name,
                                        plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && name != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    return add_named(transaction, GP_CHANGE_UNLOAD, name, NULL, gp_check_line, error);
}

plugin_status plugin_transaction_rollback(plugin_transaction *transaction, const char *name,
                                          plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && name != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    return add_named(transaction, GP_CHANGE_ROLLBACK, name, NULL, gp_check_line, error);
}

plugin_status plugin_transaction_declare_interface(plugin_transaction *transaction,
                                                   const char *name,
                                                   const plugin_interface_options *options,
                                                   plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && name != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    GError *failure = NULL;
    gp_change *change = gp_change_new_interface(name, options, &failure);
    return add(transaction, change, failure, error);
}

plugin_status plugin_transaction_bind(plugin_transaction *transaction, const char *name,
                                      const char *target, plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && name != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    return add_named(transaction, GP_CHANGE_BIND, name, target, gp_check_name, error);
}

plugin_status plugin_transaction_inline(plugin_transaction *transaction, const char *name,
                                        bool wanted, plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && name != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    const plugin_status status =
        add_named(transaction, GP_CHANGE_INLINE, name, NULL, gp_check_name, error);
    if (status == PLUGIN_OK)
        last_change(transaction)->wanted = wanted;
    return status;
}

plugin_status plugin_transaction_instantiate(plugin_transaction *transaction, const char *name,
                                             const char *function, const plugin_pair *parameters,
                                             plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && name != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    const plugin_status status =
        add_named(transaction, GP_CHANGE_INSTANCE, name, function, gp_check_name, error);
    if (status == PLUGIN_OK)
        last_change(transaction)->parameters = gp_pairs_copy(parameters);
    return status;
}

plugin_status plugin_transaction_set(plugin_transaction *transaction, const char *name,
                                     const char *text, plugin_error **error) {
    GP_REQUIRE(OPEN(transaction) && name != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    return add_named(transaction, GP_CHANGE_SET, name, text, gp_check_line, error);
}

plugin_status plugin_transaction_prepare(plugin_transaction *transaction, plugin_error **error) {
    GP_REQUIRE(transaction != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    GError *failure = NULL;
    gp_transaction_prepare(transaction, &failure);
    return gp_finish_call(transaction->runtime, failure, error);
}

const char *plugin_transaction_hash(const plugin_transaction *transaction) {
    return transaction && transaction->state == GP_STATE_PREPARED ? transaction->hash.text : NULL;
}

plugin_status plugin_transaction_commit(plugin_transaction *transaction, plugin_error **error) {
    GP_REQUIRE(transaction != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    plugin_runtime *runtime = transaction->runtime;
    GError *failure = NULL;
    gp_transaction_commit(transaction, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_transaction_submit(plugin_transaction *transaction, bool *pending,
                                        plugin_error **error) {
    GP_REQUIRE(transaction != NULL, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    plugin_runtime *runtime = transaction->runtime;
    GError *failure = NULL;
    gboolean waits = FALSE;
    transaction->external = !gp_inlined_form_of(transaction);
    gp_transaction_submit(transaction, GP_FOREGROUND, &waits, &failure);
    if (pending)
        *pending = waits;
    return gp_finish_call(runtime, failure, error);
}

void plugin_transaction_drop(plugin_transaction *transaction) {
    if (transaction && gp_is_inherited(transaction->runtime))
        g_free(transaction);
    else if (transaction)
        gp_transaction_drop(transaction);
}

plugin_status plugin_hold_begin(plugin_runtime *runtime, plugin_hold **hold, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && hold != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *hold = gp_queue_begin_hold(runtime, &failure);
    return gp_finish(failure, error);
}

void plugin_hold_end(plugin_hold *hold) {
    if (hold && gp_is_inherited(hold->runtime))
        g_free(hold);
    else if (hold)
        gp_queue_end_hold(hold);
}
