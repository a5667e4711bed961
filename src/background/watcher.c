#include "background/watcher.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/thread.h"
#include "state/state.h"
#include "transaction/failures.h"
#include "transaction/pipeline.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TRIM_MS = 500 };

// Once a watch is in `watches`, only the watcher thread touches it, apart from what on_end() sets.
typedef struct watch {
    gp_watcher *watcher;
    gp_catalog *catalog;
    gboolean due;
    gp_batch *batch; // the one whose transaction has not been accounted for
    gp_outcome outcome;
    atomic_bool ended;
} watch;

struct gp_watcher {
    plugin_runtime *runtime;
    GThread *thread;
    int wake_fd;
    atomic_bool model_changed; // since the catalogs were last told, so a refused edit may now fit
    atomic_bool awaits_change; // a watch has a refused edit to try again then
    atomic_bool rescan;        // has been asked for
    GPtrArray *watches;        // under the runtime's lock
};

static void free_watch(void *data) {
    watch *old = data;
    if (old->batch)
        gp_catalog_end_batch(old->catalog, old->batch, GP_OUTCOME_DROPPED);
    gp_catalog_free(old->catalog);
    g_free(old);
}

static void wake(const gp_watcher *watcher) {
    eventfd_write(watcher->wake_fd, 1);
}

static void on_notice(void *data, gp_notice notice) {
    gp_watcher *watcher = data;
    if (notice == GP_NOTICE_MODEL && !watcher->model_changed)
        watcher->model_changed = true;
    // The thread is woken only if it waits for this, which spares most rebinds a system call.
    if (notice == GP_NOTICE_QUEUE || watcher->awaits_change)
        wake(watcher);
}

void gp_watcher_rescan(gp_watcher *watcher) {
    watcher->rescan = true;
    wake(watcher);
}

static json_t *take_notes(void *data) {
    const watch *w = data;
    return gp_catalog_remember(w->catalog, w->batch);
}

static void on_end(void *data, gp_outcome outcome, const GError *failure) {
    watch *w = data;
    const gp_watcher *watcher = w->watcher;
    w->outcome = outcome;
    if (failure)
        w->batch->failure = g_error_copy(failure);
    w->ended = true;
    wake(watcher);
}

// Forgets the failures that no commit will: of a source that never loaded, once the watch's files
// no longer name it, and from an edit of the manifest that was taken back. `followed` is whether
// the watch goes on. Returns their names.
static GPtrArray *forget_failures(plugin_runtime *runtime, const watch *w, gboolean followed) {
    GPtrArray *forgotten = gp_strings_new();
    GP_LOCK_SCOPE(&runtime->lock);
    GHashTableIter failures;
    void *name = NULL;
    void *failure = NULL;
    for (g_hash_table_iter_init(&failures, runtime->failures);
         g_hash_table_iter_next(&failures, &name, &failure);) {
        if (((const gp_failure *)failure)->watch != w ||
            (g_hash_table_contains(runtime->model->units, name)
                 ? !followed || gp_catalog_is_failing(w->catalog, name)
                 : followed && gp_catalog_wants(w->catalog, name)))
            continue;
        if (followed)
            gp_mend_last_error(runtime, name);
        g_ptr_array_add(forgotten, g_strdup(name));
        g_hash_table_iter_remove(&failures);
    }
    return forgotten;
}

static void finish_batch(plugin_runtime *runtime, watch *w) {
    w->due |= w->outcome == GP_OUTCOME_SUPERSEDED;
    w->ended = false;
    gp_catalog_end_batch(w->catalog, g_steal_pointer(&w->batch), w->outcome);
    g_autoptr(GPtrArray) mended = forget_failures(runtime, w, TRUE);
    gp_emit_mended(runtime, mended);
}

static const gp_trouble *find_trouble(const GPtrArray *troubles, const char *path) {
    for (guint i = 0; troubles && i < troubles->len; i++) {
        if (g_str_equal(((const gp_trouble *)troubles->pdata[i])->path, path))
            return troubles->pdata[i];
    }
    return NULL;
}

// Dates a watch's troubles and gives them to the runtime. Adds to `mended` the paths that no longer
// have any. Needs the runtime's lock.
static void replace_troubles(plugin_runtime *runtime, watch *w, GPtrArray *mended) {
    GPtrArray *now = w->batch->troubles;
    const GPtrArray *before = g_hash_table_lookup(runtime->troubles, w);
    for (guint i = 0; i < now->len; i++) {
        gp_trouble *trouble = now->pdata[i];
        const gp_trouble *old = find_trouble(before, trouble->path);
        const gboolean same = old && g_str_equal(old->message, trouble->message);
        trouble->time = same ? old->time : g_get_real_time();
        if (!same && !trouble->missing)
            gp_set_last_error(runtime, trouble->path, trouble->message);
    }
    for (guint i = 0; before && i < before->len; i++) {
        const gp_trouble *old = before->pdata[i];
        if (find_trouble(now, old->path))
            continue;
        gp_mend_last_error(runtime, old->path);
        g_ptr_array_add(mended, g_strdup(old->path));
    }
    g_hash_table_insert(runtime->troubles, w, g_ptr_array_ref(now));
}

// Reports what the rescan found, and returns the transaction for its changes, if it has any.
static plugin_transaction *open_batch(plugin_runtime *runtime, watch *w) {
    const gp_batch *batch = w->batch;
    g_autoptr(GPtrArray) mended = gp_strings_new();
    gp_mutex_lock(&runtime->lock);
    g_hash_table_insert(runtime->missing, w, g_ptr_array_ref(batch->missing));
    if (batch->troubles)
        replace_troubles(runtime, w, mended);
    runtime->failed_changes += batch->problems->len;
    gp_mutex_unlock(&runtime->lock);
    gp_emit_mended(runtime, mended);
    for (guint i = 0; i < batch->problems->len; i++)
        gp_emit_error(runtime, NULL, batch->problems->pdata[i]);
    for (guint i = 0; i < batch->vanished->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_MISSING, batch->vanished->pdata[i],
                "%s is missing; what was loaded from it keeps serving",
                (const char *)batch->vanished->pdata[i]);
    if (!batch->changes->len) {
        w->outcome = GP_OUTCOME_COMMITTED;
        finish_batch(runtime, w);
        return NULL;
    }
    plugin_transaction *transaction = gp_transaction_new(runtime);
    for (guint i = 0; i < batch->changes->len; i++) {
        gp_change *change = batch->changes->pdata[i];
        change->watch = w;
        change->from = g_strdup(change->path ? change->path : gp_catalog_path(w->catalog));
    }
    g_ptr_array_unref(transaction->changes);
    transaction->changes = g_ptr_array_ref(batch->changes);
    transaction->external = TRUE;
    transaction->on_end = on_end;
    transaction->notes = take_notes;
    transaction->data = w;
    return transaction;
}

// Submits a transaction in the background. `batch` is the one that it came from, or NULL.
static void submit(plugin_transaction *transaction, const gp_batch *batch) {
    plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GError) failure = NULL;
    gboolean pending = FALSE;
    if (!gp_transaction_submit(transaction, GP_BACKGROUND, &pending, &failure) &&
        (!batch || gp_error_status(failure) != batch->reported) &&
        gp_queue_check_open(runtime, NULL))
        gp_emit_error(runtime, NULL, failure);
}

// Whether the watcher may make a batch. It may not while a transaction is pending, since the batch
// would grow stale. Needs the runtime's lock.
static gboolean may_prepare(const plugin_runtime *runtime) {
    return !runtime->stopping && !gp_queue_blocks_background(runtime);
}

static void serve_watch(plugin_runtime *runtime, watch *w, gboolean changed) {
    if (w->ended)
        finish_batch(runtime, w);
    if (changed)
        gp_catalog_runtime_changed(w->catalog);
    w->due |= gp_catalog_due(w->catalog);
    gp_mutex_lock(&runtime->lock);
    const gboolean allowed = may_prepare(runtime);
    gp_mutex_unlock(&runtime->lock);
    if (!w->due || w->batch || !allowed)
        return;
    w->due = FALSE;
    w->batch = gp_catalog_rescan(w->catalog, NULL);
    plugin_transaction *transaction = w->batch ? open_batch(runtime, w) : NULL;
    if (transaction)
        submit(transaction, w->batch);
}

static void *run(void *data) {
    gp_watcher *watcher = data;
    plugin_runtime *runtime = watcher->runtime;
    for (;;) {
        eventfd_t ignored = 0;
        eventfd_read(watcher->wake_fd, &ignored);
        gp_mutex_lock(&runtime->lock);
        const gboolean stopping = runtime->stopping;
        const guint count = watcher->watches->len;
        g_autofree watch **watches = g_memdup2(watcher->watches->pdata, count * sizeof(void *));
        const gboolean deferred = may_prepare(runtime) && runtime->deferred->len;
        gp_mutex_unlock(&runtime->lock);
        if (stopping)
            return NULL;
        if (deferred) {
            plugin_transaction *empty = gp_transaction_new(runtime); // it inherits them
            empty->external = TRUE;
            submit(empty, NULL);
        }

        const gboolean changed = atomic_exchange(&watcher->model_changed, false);
        const gboolean rescan = atomic_exchange(&watcher->rescan, false);
        g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);
        fds[count] = (struct pollfd){.fd = watcher->wake_fd, .events = POLLIN};
        gboolean awaits_change = FALSE;
        for (guint i = 0; i < count; i++) {
            if (rescan)
                gp_catalog_wake(watches[i]->catalog);
            serve_watch(runtime, watches[i], changed || rescan);
            awaits_change |= gp_catalog_awaits_runtime_change(watches[i]->catalog);
            fds[i] = (struct pollfd){.fd = gp_catalog_fd(watches[i]->catalog), .events = POLLIN};
        }
        watcher->awaits_change = awaits_change;
        if (awaits_change && watcher->model_changed) // its notice came too early to wake us
            wake(watcher);
        gp_state *state = runtime->state;
        if (state)
            gp_state_compact(state);
        gp_cache_trim(runtime->toolchain->cache);
        poll(fds, count + 1, gp_pool_trim(runtime->toolchain->pool) ? TRIM_MS : -1);
    }
}

gp_watcher *gp_watcher_new(plugin_runtime *runtime, GError **error) {
    const int wake_fd = GP_OPEN(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (wake_fd < 0) {
        gp_fail_errno(error, errno, "cannot make a descriptor");
        return NULL;
    }
    gp_watcher *watcher = g_new0(gp_watcher, 1);
    watcher->runtime = runtime;
    watcher->wake_fd = wake_fd;
    watcher->watches = g_ptr_array_new_with_free_func(free_watch);
    // The thread ends no transaction, and so reads no subscription, until it is given a watch.
    watcher->thread = gp_thread_new("gpuplug", run, watcher, error);
    if (watcher->thread)
        gp_subscribe(runtime, on_notice, watcher);
    else
        g_clear_pointer(&watcher, gp_watcher_free);
    return watcher;
}

void gp_watcher_join(gp_watcher *watcher) {
    if (watcher)
        g_clear_pointer(&watcher->thread, g_thread_join);
}

void gp_watcher_free(gp_watcher *watcher) {
    if (!watcher)
        return;
    g_ptr_array_unref(watcher->watches);
    gp_close(watcher->wake_fd);
    g_free(watcher);
}

// A watch that goes on from a state directory has its last good code live, whatever has broken
// since.
static gboolean commit_first(const watch *w, plugin_transaction *transaction, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    const gboolean resumed = transaction->starts = gp_catalog_is_resumed(w->catalog);
    if (gp_transaction_commit(transaction, error))
        return TRUE;
    if (!resumed || gp_error_status(*error) == PLUGIN_ERROR_FAULT)
        return FALSE;
    gp_emit_error(runtime, NULL, *error);
    g_clear_error(error);
    return TRUE;
}

gboolean gp_watcher_add(gp_watcher *watcher, const char *path, const plugin_watch_options *options,
                        GError **error) {
    plugin_runtime *runtime = watcher->runtime;
    g_autofree char *key = runtime->state ? gp_catalog_memory_key(path) : NULL;
    json_auto_t *memory = key ? gp_state_entries(runtime->state, key) : NULL;
    gp_catalog *catalog = gp_catalog_new(path, options, &runtime->toolchain->limits,
                                         runtime->options.rescan_ms, memory, error);
    if (!catalog)
        return FALSE;
    watch *w = g_new0(watch, 1);
    w->watcher = watcher;
    w->catalog = catalog;
    w->batch = gp_catalog_rescan(catalog, error);
    const gboolean readable = w->batch != NULL;
    plugin_transaction *transaction = readable ? open_batch(runtime, w) : NULL;
    const gboolean loaded = readable && (!transaction || commit_first(w, transaction, error));
    gp_mutex_lock(&runtime->lock);
    if (loaded) {
        g_ptr_array_add(watcher->watches, w);
    } else {
        g_hash_table_remove(runtime->missing, w);
        g_hash_table_remove(runtime->troubles, w);
    }
    gp_mutex_unlock(&runtime->lock);
    if (!loaded) {
        g_ptr_array_unref(forget_failures(runtime, w, FALSE));
        free_watch(w);
    }
    wake(watcher);
    return loaded;
}
