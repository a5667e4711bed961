#include "toolchain/pool.h"

#include "base/error.h"
#include "base/thread.h"
#include "process/process.h"
#include "process/wire.h"

// Failed links leak, and nothing promises that compiles do not, so a worker has a limited life.
enum { IDLE_MS = 2000, START_MS = 60000, WEAR_LIMIT = 5000, WEAR_OF_FAILURE = 50 };

typedef struct worker {
    gp_process *process;
    gint64 idle_since;
    unsigned wear;
} worker;

struct gp_pool {
    size_t workers;
    GVariant *greeting;
    GMutex lock;
    GCond vacancy;
    GQueue idle; // of worker; the head was used last, and has the precompiled headers
    size_t busy;
};

static void free_worker(void *data) {
    worker *old = data;
    gp_process_free(old->process);
    g_free(old);
}

static worker *start_worker(GVariant **greeting, GError **error) {
    g_autoptr(gp_process) process = gp_process_start(GP_WORKER_NAME, error);
    if (!process)
        return NULL;
    *greeting = gp_process_call(process, NULL, START_MS, 0, error);
    if (!*greeting) {
        g_prefix_error(error, "cannot use the CUDA toolkit: " GP_WORKER_NAME " ");
        gp_error_append(error, "note: install CUDA 13 with NVRTC and nvJitLink; if it has moved, "
                               "build gpuplug again");
        return NULL;
    }
    worker *started = g_new0(worker, 1);
    started->process = g_steal_pointer(&process);
    return started;
}

gp_pool *gp_pool_new(size_t workers, GError **error) {
    GVariant *greeting = NULL;
    worker *first = start_worker(&greeting, error);
    if (!first)
        return NULL;
    gp_pool *pool = g_new0(gp_pool, 1);
    pool->workers = workers;
    pool->greeting = greeting;
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->vacancy);
    g_queue_push_head(&pool->idle, first);
    return pool;
}

void gp_pool_free(gp_pool *pool) {
    g_queue_clear_full(&pool->idle, free_worker);
    g_variant_unref(pool->greeting);
    g_cond_clear(&pool->vacancy);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

GVariant *gp_pool_greeting(const gp_pool *pool) {
    return pool->greeting;
}

// Counts as busy until give_back(), whatever it returns.
static worker *borrow(gp_pool *pool, GError **error) {
    g_mutex_lock(&pool->lock);
    while (pool->busy >= pool->workers)
        g_cond_wait(&pool->vacancy, &pool->lock);
    pool->busy++;
    worker *chosen = g_queue_pop_head(&pool->idle);
    g_mutex_unlock(&pool->lock);

    if (chosen && gp_process_alive(chosen->process))
        return chosen;
    g_clear_pointer(&chosen, free_worker);
    g_autoptr(GVariant) greeting = NULL;
    chosen = start_worker(&greeting, error);
    if (chosen && g_strcmp0(gp_get_text(greeting, "identity"),
                            gp_get_text(pool->greeting, "identity")) != 0) {
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN,
                "gpuplug or the CUDA toolkit was replaced while the program ran; restart it");
        g_clear_pointer(&chosen, free_worker);
    }
    return chosen;
}

static void give_back(gp_pool *pool, worker *used) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    if (used) {
        used->idle_since = g_get_monotonic_time();
        g_queue_push_head(&pool->idle, used);
    }
    pool->busy--;
    g_cond_signal(&pool->vacancy);
}

GVariant *gp_pool_run(gp_pool *pool, GVariantDict *job, const plugin_limits *limits,
                      const char *subject, GError **error) {
    g_autoptr(GVariant) request = gp_message_end(job);
    worker *chosen = borrow(pool, error);
    GVariant *reply = NULL;
    if (chosen) {
        reply = gp_process_call(chosen->process, request, limits->compile_ms, limits->compile_bytes,
                                error);
        if (reply)
            chosen->wear += gp_get_text(reply, "output") ? 1 : WEAR_OF_FAILURE;
        else
            g_prefix_error(error, "%s: error: the compiler's worker ", subject);
        if (!reply || chosen->wear > WEAR_LIMIT)
            g_clear_pointer(&chosen, free_worker);
    }
    give_back(pool, chosen);
    return reply;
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
