#include "base/thread.h"

#include "base/error.h"

#include <signal.h>
#include <stdatomic.h>

static _Thread_local gboolean internal;

typedef struct thread_start {
    GThreadFunc function;
    void *data;
} thread_start;

static void *run_internal(void *data) {
    const thread_start start = *(thread_start *)data;
    g_free(data);
    internal = TRUE;
    return start.function(start.data);
}

gboolean gp_thread_is_internal(void) {
    return internal;
}

GThread *gp_thread_new(const char *name, GThreadFunc function, void *data, GError **error) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigdelset(&all, crashes[i]);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    thread_start *start = g_memdup2(&(thread_start){function, data}, sizeof *start);
    GThread *thread = g_thread_try_new(name, run_internal, start, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!thread) {
        g_free(start);
        gp_fail(error, PLUGIN_ERROR_SYSTEM,
                "cannot start a thread: the limit on threads or memory has been reached; see "
                "ulimit -u");
    }
    return thread;
}

typedef struct shared_work {
    void (*function)(guint, void *);
    void *data;
    guint count;
    atomic_uint next;
} shared_work;

static void *take_work(void *data) {
    shared_work *work = data;
    for (guint index = work->next++; index < work->count; index = work->next++)
        work->function(index, work->data);
    return NULL;
}

void gp_parallel(guint count, size_t threads, void (*function)(guint, void *), void *data) {
    shared_work work = {function, data, count, 0};
    g_autoptr(GPtrArray) started = g_ptr_array_new();
    for (size_t i = 1; i < MIN(threads, count); i++) {
        GThread *thread = gp_thread_new("gpuplug-build", take_work, &work, NULL);
        if (!thread)
            break;
        g_ptr_array_add(started, thread);
    }
    take_work(&work);
    for (guint i = 0; i < started->len; i++)
        g_thread_join(started->pdata[i]);
}

double gp_ms_since(gint64 start) {
    return (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND;
}
