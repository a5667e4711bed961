#include "transaction/queue.h"

#include "base/thread.h"

#include <sys/eventfd.h>

// Needs the lock.
static void set_state(plugin_transaction *transaction, gp_transaction_state state) {
    plugin_runtime *runtime = transaction->runtime;
    eventfd_t ignored = 0;
    if (transaction->state == GP_STATE_PENDING)
        eventfd_read(runtime->pending_fd, &ignored);
    if (state == GP_STATE_PENDING)
        eventfd_write(runtime->pending_fd, 1);
    transaction->state = state;
    g_clear_pointer(&transaction->thread, g_thread_unref);
    if (state == GP_STATE_PREPARING || state == GP_STATE_PREPARED || state == GP_STATE_COMMITTING)
        transaction->thread = g_thread_ref(g_thread_self());
    runtime->current_since = g_get_monotonic_time();
    g_cond_broadcast(&runtime->changed);
}

// Moves the transaction's first `count` changes to the front of the deferred ones. Needs the lock.
static void defer(plugin_transaction *transaction, guint count) {
    GPtrArray *deferred = transaction->runtime->deferred;
    for (guint i = count; i > 0; i--)
        g_ptr_array_insert(deferred, 0, g_ptr_array_steal_index(transaction->changes, i - 1));
}

plugin_transaction *gp_queue_pending(const plugin_runtime *runtime) {
    plugin_transaction *current = runtime->current;
    return current && current->state == GP_STATE_PENDING ? current : NULL;
}

gboolean gp_queue_blocks_background(const plugin_runtime *runtime) {
    const plugin_transaction *pending = gp_queue_pending(runtime);
    return pending && !gp_inlined_form_of(pending);
}

gboolean gp_queue_wait(plugin_runtime *runtime, gint64 since, GError **error) {
    const plugin_transaction *current = runtime->current;
    if (current && current->thread == g_thread_self())
        return gp_fail(error, PLUGIN_ERROR_BUSY,
                       "this thread has prepared a transaction; commit or drop that first");
    if (!current || current->state != GP_STATE_PREPARED || gp_thread_is_internal()) {
        g_cond_wait(&runtime->changed, &runtime->lock.mutex);
        return TRUE;
    }
    // The program may have handed the prepared transaction to this very thread, which would then
    // wait for itself. So the wait has a limit.
    const size_t limit = runtime->toolchain->limits.prepared_ms;
    const gint64 deadline = MAX(since, runtime->current_since) +
                            (gint64)MIN(limit, G_MAXUINT32) * G_TIME_SPAN_MILLISECOND;
    if (g_get_monotonic_time() >= deadline)
        return gp_fail(error, PLUGIN_ERROR_BUSY,
                       "a prepared transaction was neither committed nor dropped within %zu ms; if "
                       "this thread has it, end that first, and otherwise raise 'prepared_ms'",
                       limit);
    g_cond_wait_until(&runtime->changed, &runtime->lock.mutex, deadline);
    return TRUE;
}

static gboolean can_enter(const plugin_runtime *runtime, gp_priority priority) {
    return !runtime->current ||
           (gp_queue_pending(runtime) &&
            (priority == GP_FOREGROUND || !gp_queue_blocks_background(runtime)));
}

static gboolean check_open(const plugin_runtime *runtime, GError **error) {
    return !runtime->stopping ||
           gp_fail(error, PLUGIN_ERROR_BUSY, "the runtime is being destroyed");
}

gboolean gp_queue_check_open(plugin_runtime *runtime, GError **error) {
    GP_LOCK_SCOPE(&runtime->lock);
    return check_open(runtime, error);
}

gboolean gp_queue_enter(plugin_transaction *transaction, gp_priority priority,
                        plugin_transaction **superseded, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    const gint64 since = g_get_monotonic_time();
    *superseded = NULL;
    GP_LOCK_SCOPE(&runtime->lock);
    while (!runtime->stopping && !can_enter(runtime, priority)) {
        if (!gp_queue_wait(runtime, since, error))
            return FALSE;
    }
    if (!check_open(runtime, error))
        return FALSE;
    plugin_transaction *pending = *superseded = runtime->current;
    if (pending) {
        set_state(pending, GP_STATE_SUPERSEDED);
        defer(pending, pending->on_end ? 0 : pending->changes->len);
    }
    runtime->current = transaction;
    set_state(transaction, GP_STATE_PREPARING);
    return TRUE;
}

void gp_queue_advance(plugin_transaction *transaction, gp_transaction_state state) {
    GP_LOCK_SCOPE(&transaction->runtime->lock);
    set_state(transaction, state);
}

void gp_queue_leave(plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    if (transaction->state == GP_STATE_OPEN || transaction->state == GP_STATE_SUPERSEDED)
        return;
    gp_mutex_lock(&runtime->lock);
    defer(transaction, transaction->inherited);
    transaction->inherited = 0;
    runtime->current = NULL;
    set_state(transaction, GP_STATE_OPEN);
    gp_mutex_unlock(&runtime->lock);
    gp_notify(runtime, GP_NOTICE_QUEUE);
}

void gp_queue_inherit(plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    GP_LOCK_SCOPE(&runtime->lock);
    transaction->inherited = runtime->deferred->len;
    for (guint i = transaction->inherited; i > 0; i--)
        g_ptr_array_insert(transaction->changes, 0,
                           g_ptr_array_steal_index(runtime->deferred, i - 1));
}

plugin_transaction *gp_queue_take_pending(plugin_runtime *runtime) {
    GP_LOCK_SCOPE(&runtime->lock);
    plugin_transaction *pending = gp_queue_pending(runtime);
    if (pending)
        set_state(pending, GP_STATE_PREPARED);
    return pending;
}
