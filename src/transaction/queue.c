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
    if (state != GP_STATE_OPEN && state != GP_STATE_PENDING && state != GP_STATE_SUPERSEDED)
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

// Waits once for `changed`. The program may have handed a prepared transaction to this very thread,
// or a holder may be waiting for it. So where only the program can end the wait, it has a limit.
static gboolean wait_once(plugin_runtime *runtime, gint64 since, GError **error) {
    const gp_transaction_state state = runtime->current ? runtime->current->state : GP_STATE_OPEN;
    if ((state != GP_STATE_PREPARED && state != GP_STATE_HELD) || gp_thread_is_internal()) {
        g_cond_wait(&runtime->changed, &runtime->lock.mutex);
        return TRUE;
    }
    const size_t limit = runtime->toolchain->limits.prepared_ms;
    const gint64 deadline = MAX(since, runtime->current_since) +
                            (gint64)MIN(limit, G_MAXUINT32) * G_TIME_SPAN_MILLISECOND;
    if (g_get_monotonic_time() < deadline) {
        g_cond_wait_until(&runtime->changed, &runtime->lock.mutex, deadline);
        return TRUE;
    }
    if (state == GP_STATE_HELD)
        return gp_fail(error, PLUGIN_ERROR_BUSY,
                       "a hold on changes did not end within %zu ms; make this call outside the "
                       "hold, or raise 'prepared_ms'",
                       limit);
    return gp_fail(error, PLUGIN_ERROR_BUSY,
                   "a prepared transaction was neither committed nor dropped within %zu ms; if "
                   "this thread has it, end that first, and otherwise raise 'prepared_ms'",
                   limit);
}

static gboolean check_not_own(const plugin_runtime *runtime, GError **error) {
    return !runtime->current || runtime->current->thread != g_thread_self() ||
           gp_fail(error, PLUGIN_ERROR_BUSY,
                   "this thread has prepared a transaction; commit or drop that first");
}

gboolean gp_queue_wait(plugin_runtime *runtime, gint64 since, GError **error) {
    return check_not_own(runtime, error) && wait_once(runtime, since, error);
}

// Whether it only adds kernels that a launch needs, which changes no version.
static gboolean is_first_use(const plugin_transaction *transaction) {
    const GPtrArray *changes = transaction->changes;
    return changes->len == 1 &&
           ((const gp_change *)changes->pdata[0])->kind == GP_CHANGE_TEMPLATE_INSTANCE;
}

// Whether a hold keeps `thread` from committing the transaction. Needs the lock.
static gboolean is_held(const plugin_transaction *transaction, const GThread *thread) {
    for (const GSList *link = transaction->runtime->holds; link; link = link->next) {
        if (((const plugin_hold *)link->data)->thread != thread)
            return !is_first_use(transaction);
    }
    return FALSE;
}

static gboolean can_enter(const plugin_transaction *transaction, gp_priority priority) {
    const plugin_runtime *runtime = transaction->runtime;
    if (runtime->overtakers && is_held(transaction, g_thread_self()))
        return FALSE;
    return !runtime->current ||
           (gp_queue_pending(runtime) &&
            (priority == GP_FOREGROUND || !gp_queue_blocks_background(runtime)));
}

// Waits once for the right, and meanwhile asks a held transaction to give way if this one could
// commit.
static gboolean wait_to_enter(const plugin_transaction *transaction, gint64 since, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    if (!runtime->holds || is_held(transaction, g_thread_self()))
        return gp_queue_wait(runtime, since, error);
    runtime->overtakers++;
    if (runtime->current && runtime->current->state == GP_STATE_HELD && runtime->overtakers == 1)
        g_cond_broadcast(&runtime->changed);
    const gboolean waited = gp_queue_wait(runtime, since, error);
    if (--runtime->overtakers == 0)
        g_cond_broadcast(&runtime->changed);
    return waited;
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
    while (!runtime->stopping && !can_enter(transaction, priority)) {
        if (!wait_to_enter(transaction, since, error))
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

gboolean gp_queue_begin_commit(plugin_transaction *transaction, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    GP_LOCK_SCOPE(&runtime->lock);
    while (is_held(transaction, g_thread_self())) {
        if (transaction->state != GP_STATE_HELD)
            set_state(transaction, GP_STATE_HELD);
        if (!check_open(runtime, error) || runtime->overtakers || !wait_once(runtime, 0, error))
            return FALSE;
    }
    set_state(transaction, GP_STATE_COMMITTING);
    return TRUE;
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

// Whether a commit is under way, or has just been let go. A loop that ends one hold and begins the
// next at once would otherwise keep a change out for ever.
static gboolean is_commit_due(const plugin_runtime *runtime) {
    const plugin_transaction *current = runtime->current;
    return current && (current->state == GP_STATE_COMMITTING ||
                       (current->state == GP_STATE_HELD && !is_held(current, current->thread)));
}

plugin_hold *gp_queue_begin_hold(plugin_runtime *runtime, GError **error) {
    GP_LOCK_SCOPE(&runtime->lock);
    while (is_commit_due(runtime)) {
        if (!check_not_own(runtime, error))
            return NULL;
        g_cond_wait(&runtime->changed, &runtime->lock.mutex);
    }
    plugin_hold *hold = g_new(plugin_hold, 1);
    *hold = (plugin_hold){runtime, g_thread_ref(g_thread_self())};
    runtime->holds = g_slist_prepend(runtime->holds, hold);
    return hold;
}

void gp_queue_end_hold(plugin_hold *hold) {
    plugin_runtime *runtime = hold->runtime;
    GP_LOCK_SCOPE(&runtime->lock);
    runtime->holds = g_slist_remove(runtime->holds, hold);
    g_cond_broadcast(&runtime->changed);
    g_thread_unref(hold->thread);
    g_free(hold);
}
