#include "background/watcher.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/thread.h"
#include "transaction/transaction.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TIDY_MS = 500 };

// Once it is listed, only the watcher's thread touches it, apart from what on_end() sets.
typedef struct watch {
    gp_catalog *catalog;
    gboolean due;
    gp_batch *batch; // the one that is out
    gp_outcome outcome;
    atomic_bool ended;
} watch;

typedef struct gp_watcher {
    GThread *thread;
    int wake_fd;
    atomic_bool changed;
    atomic_bool awaits_change; // a watch has something to try again then
    GPtrArray *watches;        // under the runtime's lock
} gp_watcher;

static void free_watch(void *data) {
    watch *old = data;
    if (old->batch)
        gp_catalog_settle(old->catalog, old->batch, GP_OUTCOME_DROPPED);
    gp_catalog_free(old->catalog);
    g_free(old);
}

void gp_watcher_wake(plugin_runtime *runtime, gboolean changed) {
    if (!runtime->watcher)
        return;
    if (changed)
        runtime->watcher->changed = true;
    if (!changed || runtime->watcher->awaits_change) // a rebind seldom pays for the system call
        eventfd_write(runtime->watcher->wake_fd, 1);
}

static void on_end(plugin_transaction *transaction, gp_outcome outcome) {
    watch *w = transaction->data;
    w->outcome = outcome;
    if (transaction->failure)
        w->batch->failure = g_error_copy(transaction->failure);
    w->ended = true;
    gp_watcher_wake(transaction->runtime, FALSE);
}

// A source that never loaded cannot be unloaded, so its failure goes when nothing asks for it any
// more. `followed` is whether the watch goes on.
static void forget_failures(plugin_runtime *runtime, const watch *w, gboolean followed) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runtime->lock);
    GHashTableIter failures;
    void *name = NULL;
    void *failure = NULL;
    for (g_hash_table_iter_init(&failures, runtime->failures);
         g_hash_table_iter_next(&failures, &name, &failure);) {
        if (((const gp_failure *)failure)->watch == w &&
            !g_hash_table_contains(runtime->model->units, name) &&
            !(followed && gp_catalog_wants(w->catalog, name)))
            g_hash_table_iter_remove(&failures);
    }
}

static void settle(plugin_runtime *runtime, watch *w) {
    w->due |= w->outcome == GP_OUTCOME_SUPERSEDED;
    w->ended = false;
    gp_catalog_settle(w->catalog, g_steal_pointer(&w->batch), w->outcome);
    forget_failures(runtime, w, TRUE);
}

// Reports what the rescan found, and returns the transaction for its changes, if it has any.
static plugin_transaction *open_batch(plugin_runtime *runtime, watch *w) {
    const gp_batch *batch = w->batch;
    g_mutex_lock(&runtime->lock);
    g_hash_table_insert(runtime->missing, w, g_ptr_array_ref(batch->missing));
    for (guint i = 0; i < batch->problems->len; i++) {
        g_free(runtime->last_error);
        runtime->last_error = g_strdup(((const GError *)batch->problems->pdata[i])->message);
    }
    g_mutex_unlock(&runtime->lock);
    for (guint i = 0; i < batch->problems->len; i++)
        gp_emit_error(runtime, NULL, batch->problems->pdata[i]);
    for (guint i = 0; i < batch->vanished->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_MISSING, batch->vanished->pdata[i],
                "%s is missing; what was loaded from it keeps serving",
                (const char *)batch->vanished->pdata[i]);
    if (!batch->changes->len) {
        w->outcome = GP_OUTCOME_COMMITTED;
        settle(runtime, w);
        return NULL;
    }
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    g_ptr_array_unref(transaction->changes);
    transaction->changes = g_ptr_array_ref(batch->changes);
    transaction->origin = GP_FROM_WATCH;
    transaction->on_end = on_end;
    transaction->data = w;
    return transaction;
}

// `batch` is the one that the transaction came from, or NULL.
static void submit(plugin_transaction *transaction, gp_batch *batch) {
    plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GError) failure = NULL;
    gboolean pending = FALSE;
    transaction->background = TRUE;
    if (gp_transaction_submit(transaction, &pending, &failure))
        return;
    if (!batch || gp_error_status(failure) != batch->reported)
        gp_emit_error(runtime, NULL, failure);
    if (batch && !batch->failure)
        batch->failure = g_steal_pointer(&failure);
}

// A change that waits for the program goes first; a batch made behind it would only grow stale.
static gboolean may_prepare(const plugin_runtime *runtime) {
    return !runtime->stopping && (!runtime->pending || runtime->pending->origin == GP_FROM_INLINER);
}

static void serve_watch(plugin_runtime *runtime, watch *w, gboolean changed) {
    if (w->ended)
        settle(runtime, w);
    if (changed)
        gp_catalog_nudge(w->catalog);
    w->due |= gp_catalog_due(w->catalog);
    g_mutex_lock(&runtime->lock);
    const gboolean free_to = may_prepare(runtime);
    g_mutex_unlock(&runtime->lock);
    if (!w->due || w->batch || !free_to)
        return;
    w->due = FALSE;
    w->batch = gp_catalog_rescan(w->catalog, NULL);
    plugin_transaction *transaction = w->batch ? open_batch(runtime, w) : NULL;
    if (transaction)
        submit(transaction, w->batch);
}

static void *run(void *data) {
    plugin_runtime *runtime = data;
    gp_watcher *watcher = runtime->watcher;
    for (;;) {
        eventfd_t ignored = 0;
        eventfd_read(watcher->wake_fd, &ignored);
        g_mutex_lock(&runtime->lock);
        const gboolean stopping = runtime->stopping;
        const guint count = watcher->watches->len;
        g_autofree watch **watches = g_memdup2(watcher->watches->pdata, count * sizeof(void *));
        const gboolean deferred = may_prepare(runtime) && runtime->deferred->len;
        g_mutex_unlock(&runtime->lock);
        if (stopping)
            return NULL;
        if (deferred) {
            plugin_transaction *heir = plugin_transaction_new(runtime);
            heir->origin = GP_FROM_OUTSIDE;
            submit(heir, NULL);
        }

        const gboolean changed = atomic_exchange(&watcher->changed, false);
        g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);
        fds[count] = (struct pollfd){.fd = watcher->wake_fd, .events = POLLIN};
        gboolean awaits_change = FALSE;
        for (guint i = 0; i < count; i++) {
            serve_watch(runtime, watches[i], changed);
            awaits_change |= gp_catalog_awaits_nudge(watches[i]->catalog);
            fds[i] = (struct pollfd){.fd = gp_catalog_fd(watches[i]->catalog), .events = POLLIN};
        }
        watcher->awaits_change = awaits_change;
        if (awaits_change && watcher->changed) // it came too early to wake this thread
            eventfd_write(watcher->wake_fd, 1);
        gp_cache_trim(runtime->toolchain->cache);
        poll(fds, count + 1, gp_pool_trim(runtime->toolchain->pool) ? TIDY_MS : -1);
    }
}

gboolean gp_watcher_start(plugin_runtime *runtime, GError **error) {
    const int wake_fd = GP_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (wake_fd < 0)
        return gp_fail_errno(error, errno, "cannot make a descriptor");
    gp_watcher *watcher = runtime->watcher = g_new0(gp_watcher, 1);
    watcher->wake_fd = wake_fd;
    watcher->watches = g_ptr_array_new_with_free_func(free_watch);
    watcher->thread = gp_thread_new("gpuplug", run, runtime, error);
    return watcher->thread != NULL;
}

void gp_watcher_stop(plugin_runtime *runtime) {
    gp_watcher_wake(runtime, FALSE);
    if (runtime->watcher && runtime->watcher->thread)
        g_thread_join(runtime->watcher->thread);
}

void gp_watcher_free(plugin_runtime *runtime) {
    if (!runtime->watcher)
        return;
    g_ptr_array_unref(runtime->watcher->watches);
    gp_close(runtime->watcher->wake_fd);
    g_clear_pointer(&runtime->watcher, g_free);
}

gboolean gp_watcher_watch(plugin_runtime *runtime, const char *path,
                          const plugin_watch_options *options, GError **error) {
    gp_catalog *catalog = gp_catalog_new(path, options, &runtime->toolchain->limits,
                                         runtime->options.rescan_ms, error);
    if (!catalog)
        return FALSE;
    watch *w = g_new0(watch, 1);
    w->catalog = catalog;
    w->batch = gp_catalog_rescan(catalog, error);
    const gboolean readable = w->batch != NULL;
    plugin_transaction *transaction = readable ? open_batch(runtime, w) : NULL;
    const gboolean loaded = readable && (!transaction || gp_transaction_commit(transaction, error));
    g_mutex_lock(&runtime->lock);
    if (loaded)
        g_ptr_array_add(runtime->watcher->watches, w);
    else
        g_hash_table_remove(runtime->missing, w);
    g_mutex_unlock(&runtime->lock);
    if (!loaded) {
        forget_failures(runtime, w, FALSE);
        free_watch(w);
    }
    gp_watcher_wake(runtime, FALSE);
    return loaded;
}

plugin_status plugin_watch(plugin_runtime *runtime, const char *path,
                           const plugin_watch_options *options, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && path != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_watcher_watch(runtime, path, options, &failure);
    return gp_finish_call(runtime, failure, error);
}
