#include "toolchain/pool.h"

#include "base/error.h"
#include "base/thread.h"
#include "process/directory.h"
#include "process/process.h"
#include "process/wire.h"
#include "toolchain/toolkit.h"

// Failed links leak, and nothing promises that compiles do not, so a worker has a limited life.
enum { IDLE_MS = 2000, START_MS = 60000, WEAR_LIMIT = 5000, WEAR_OF_FAILURE = 50 };

typedef struct worker {
    gp_process *process;
    gint64 idle_since;
    unsigned wear;
} worker;

struct gp_pool {
    size_t workers;
    GVariant *toolkit, *greeting;
    GMutex lock;
    GCond vacancy;
    GQueue idle;     // of worker; the head was used last, and has the precompiled headers
    size_t busy;     // jobs that have a worker, or are getting one
    size_t serving;  // those that have one
    size_t starting; // those that are starting one
};

static void free_worker(void *data) {
    worker *old = data;
    gp_process_free(old->process);
    g_free(old);
}

static worker *start_worker(GVariant *toolkit, GVariant **greeting, GError **error) {
    g_autoptr(gp_process) process = gp_process_start(GP_WORKER_NAME, error);
    if (!process)
        return NULL;
    GError *failure = NULL;
    *greeting = gp_process_call(process, toolkit, START_MS, 0, &failure);
    if (gp_error_status(failure) == PLUGIN_ERROR_SYSTEM) {
        g_propagate_prefixed_error(error, failure, GP_WORKER_NAME " ");
        return NULL;
    }
    if (failure) {
        g_propagate_prefixed_error(error, failure,
                                   "cannot use the CUDA toolkit: " GP_WORKER_NAME " ");
        gp_error_note(error, NULL, "repair it, or set CUDA_HOME to another");
        return NULL;
    }
    worker *started = g_new0(worker, 1);
    started->process = g_steal_pointer(&process);
    return started;
}

gp_pool *gp_pool_new(size_t workers, int driver, GError **error) {
    gp_directory_sweep();
    g_autoptr(GVariant) toolkit = gp_find_toolkit(driver, error);
    GVariant *greeting = NULL;
    worker *first = toolkit ? start_worker(toolkit, &greeting, error) : NULL;
    if (!first)
        return NULL;
    gp_pool *pool = g_new0(gp_pool, 1);
    pool->workers = workers;
    pool->toolkit = g_steal_pointer(&toolkit);
    pool->greeting = greeting;
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->vacancy);
    g_queue_push_head(&pool->idle, first);
    return pool;
}

void gp_pool_free(gp_pool *pool) {
    g_queue_clear_full(&pool->idle, free_worker);
    g_variant_unref(pool->toolkit);
    g_variant_unref(pool->greeting);
    g_cond_clear(&pool->vacancy);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

GVariant *gp_pool_toolkit(const gp_pool *pool) {
    return pool->toolkit;
}

GVariant *gp_pool_greeting(const gp_pool *pool) {
    return pool->greeting;
}

static worker *add_worker(const gp_pool *pool, GError **error) {
    g_autoptr(GVariant) greeting = NULL;
    worker *added = start_worker(pool->toolkit, &greeting, error);
    if (added && g_strcmp0(gp_get_text(greeting, "identity"),
                           gp_get_text(pool->greeting, "identity")) != 0) {
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN,
                "gpuplug or the CUDA toolkit was replaced while the program ran; restart it");
        g_clear_pointer(&added, free_worker);
    }
    return added;
}

// An idle or a new worker, for release_worker(). If the system allows no more processes, this waits
// for a worker that is in use.
static worker *acquire_worker(gp_pool *pool, GError **error) {
    g_mutex_lock(&pool->lock);
    while (pool->busy >= pool->workers)
        g_cond_wait(&pool->vacancy, &pool->lock);
    pool->busy++;
    worker *chosen = g_queue_pop_head(&pool->idle);
    if (chosen && gp_process_alive(chosen->process) && gp_process_has_files(chosen->process)) {
        pool->serving++;
        g_mutex_unlock(&pool->lock);
        return chosen;
    }
    pool->starting++;
    g_mutex_unlock(&pool->lock);

    g_clear_pointer(&chosen, free_worker);
    g_autoptr(GError) failure = NULL;
    chosen = add_worker(pool, &failure);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    pool->starting--;
    if (gp_error_status(failure) == PLUGIN_ERROR_SYSTEM) {
        while (!(chosen = g_queue_pop_head(&pool->idle)) && pool->serving + pool->starting)
            g_cond_wait(&pool->vacancy, &pool->lock);
    }
    if (chosen) {
        pool->serving++;
    } else {
        pool->busy--;
        g_cond_broadcast(&pool->vacancy);
        g_propagate_error(error, g_steal_pointer(&failure));
    }
    return chosen;
}

static void release_worker(gp_pool *pool, worker *used, gboolean usable) {
    if (!usable || used->wear > WEAR_LIMIT)
        g_clear_pointer(&used, free_worker);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    if (used) {
        used->idle_since = g_get_monotonic_time();
        g_queue_push_head(&pool->idle, used);
    }
    pool->busy--;
    pool->serving--;
    g_cond_broadcast(&pool->vacancy);
}

// Whether a worker's files were deleted. Without the library's headers a compile can even succeed,
// with the toolkit's of the same names.
static gboolean lost_files(const worker *used, GVariant *reply) {
    return !gp_process_has_files(used->process) || (reply && gp_get_number(reply, "lost_files"));
}

GVariant *gp_pool_run(gp_pool *pool, GVariantDict *job, const plugin_limits *limits,
                      const char *subject, GError **error) {
    g_autoptr(GVariant) request = gp_message_end(job);
    for (int attempt = 0; attempt < GP_PROCESS_ATTEMPTS; attempt++) {
        worker *chosen = acquire_worker(pool, error);
        if (!chosen)
            return NULL;
        g_autoptr(GError) failure = NULL;
        g_autoptr(GVariant) reply = gp_process_call(chosen->process, request, limits->compile_ms,
                                                    limits->compile_bytes, &failure);
        const gboolean again =
            gp_error_status(failure) != PLUGIN_ERROR_LIMIT && lost_files(chosen, reply);
        chosen->wear += reply && gp_get_text(reply, "output") ? 1 : WEAR_OF_FAILURE;
        release_worker(pool, chosen, reply && !again);
        if (again)
            continue;
        if (!reply)
            g_propagate_prefixed_error(error, g_steal_pointer(&failure), "the compiler's worker ");
        else if (!gp_get_error(reply, "trouble", error))
            return g_steal_pointer(&reply);
        gp_error_locate(error, GP_IN_FILE(subject));
        return NULL;
    }
    gp_fail_at(error, PLUGIN_ERROR_SYSTEM, GP_IN_FILE(subject),
               "something keeps deleting the compiler's files in %s; set TMPDIR to another "
               "directory",
               g_get_tmp_dir());
    return NULL;
}

gboolean gp_pool_trim(gp_pool *pool) {
    GQueue stale = G_QUEUE_INIT;
    g_mutex_lock(&pool->lock);
    while (pool->idle.length > 1 &&
           gp_ms_since(((worker *)g_queue_peek_tail(&pool->idle))->idle_since) > IDLE_MS)
        g_queue_push_head(&stale, g_queue_pop_tail(&pool->idle));
    const gboolean more = pool->idle.length + pool->busy > 1;
    g_mutex_unlock(&pool->lock);
    g_queue_clear_full(&stale, free_worker);
    return more;
}
