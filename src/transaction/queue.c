#include "transaction/queue.h"

#include "background/watcher.h"
#include "base/error.h"

#include <sys/eventfd.h>

static plugin_transaction *withdraw_pending(plugin_runtime *runtime) {
    eventfd_t ignored = 0;
    if (runtime->pending)
        eventfd_read(runtime->pending_fd, &ignored);
    runtime->turn_thread = g_thread_self();
    return g_steal_pointer(&runtime->pending);
}

static void defer(plugin_transaction *transaction, guint count) {
    GPtrArray *deferred = transaction->runtime->deferred;
    for (guint i = count; i > 0; i--)
        g_ptr_array_insert(deferred, 0, g_ptr_array_steal_index(transaction->changes, i - 1));
}

void gp_turn_inherit(plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    transaction->inherited = runtime->deferred->len;
    for (guint i = transaction->inherited; i > 0; i--)
        g_ptr_array_insert(transaction->changes, 0,
                           g_ptr_array_steal_index(runtime->deferred, i - 1));
}

gboolean gp_turn_take(plugin_transaction *transaction, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    plugin_transaction *displaced = NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    while (runtime->turn && !displaced && !runtime->stopping) {
        if (runtime->pending &&
            (!transaction->background || runtime->pending->origin == GP_FROM_INLINER))
            displaced = withdraw_pending(runtime);
        else if (runtime->turn_thread == g_thread_self())
            return gp_fail(error, PLUGIN_ERROR_BUSY,
                           "this thread has prepared a transaction; commit or drop that first");
        else
            g_cond_wait(&runtime->changed, &runtime->lock);
    }
    if (runtime->stopping && !displaced)
        return gp_fail(error, PLUGIN_ERROR_BUSY, "the runtime is being destroyed");
    runtime->turn = transaction;
    runtime->turn_thread = g_thread_self();
    transaction->has_turn = TRUE;
    if (!displaced)
        return TRUE;
    displaced->has_turn = FALSE;
    defer(displaced, displaced->origin == GP_FROM_OUTSIDE ? displaced->changes->len : 0);
    g_clear_pointer(&locker, g_mutex_locker_free);
    gp_transaction_end(displaced, GP_OUTCOME_SUPERSEDED);
    return TRUE;
}

void gp_turn_give(plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    if (!transaction->has_turn)
        return;
    transaction->has_turn = FALSE;
    g_mutex_lock(&runtime->lock);
    defer(transaction, transaction->inherited);
    transaction->inherited = 0;
    runtime->turn = NULL;
    runtime->turn_thread = NULL;
    g_cond_broadcast(&runtime->changed);
    g_mutex_unlock(&runtime->lock);
    gp_watcher_wake(runtime, FALSE);
}

void gp_turn_offer(plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    runtime->pending = transaction;
    runtime->turn_thread = NULL;
    eventfd_write(runtime->pending_fd, 1);
    g_cond_broadcast(&runtime->changed);
}

int plugin_pending_fd(const plugin_runtime *runtime) {
    return gp_is_inherited(runtime) ? -1 : runtime->pending_fd;
}

plugin_transaction *plugin_take_pending(plugin_runtime *runtime) {
    if (gp_is_inherited(runtime))
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    return runtime->pending ? withdraw_pending(runtime) : NULL;
}

plugin_status plugin_commit_pending(plugin_runtime *runtime, bool *committed,
                                    plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    plugin_transaction *pending = plugin_take_pending(runtime);
    GError *failure = NULL;
    const gboolean done = pending && gp_transaction_commit(pending, &failure);
    if (!pending)
        gp_device_check_fault(runtime->device, &failure);
    if (committed)
        *committed = done;
    return gp_finish_call(runtime, failure, error);
}
