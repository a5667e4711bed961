#include "base/fork.h"

#include "base/error.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

unsigned gp_fork_depth;
static plugin_error *refusal;
static plugin_error *glib_locked;

static void count_fork(void) {
    gp_fork_depth++;
}

static void prepare_for_forks(void) {
    refusal = gp_error_permanent(PLUGIN_ERROR_ARGUMENT,
                                 "this runtime was created before fork(), and only the parent "
                                 "process can use it; create another in the child");
    glib_locked = gp_error_permanent(
        PLUGIN_ERROR_SYSTEM, "this process cannot use gpuplug: another thread held one of GLib's "
                             "locks when it was forked; fork while no load is under way, or exec");
    pthread_atfork(NULL, NULL, count_fork);
}

unsigned gp_fork_stamp(void) {
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    pthread_once(&prepared, prepare_for_forks);
    return gp_fork_depth;
}

plugin_status gp_refuse_inherited(plugin_error **error) {
    if (error)
        *error = refusal;
    return plugin_error_status(refusal);
}

// Takes each of the global locks that the library's calls need. Being a new thread, it also takes
// the slice allocator's.
static void *take_glib_locks(G_GNUC_UNUSED void *unused) {
    g_variant_unref(g_variant_ref_sink(g_variant_new_bytestring("")));
    g_ref_string_release(g_ref_string_new_intern(""));
    (void)g_quark_try_string("");
    (void)g_strerror(ENOENT);
    (void)g_get_user_cache_dir();
    return NULL;
}

plugin_status gp_check_glib_after_fork(plugin_error **error) {
    enum { PATIENCE_SECONDS = 3 };
    if (!gp_fork_depth)
        return PLUGIN_OK;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_t probe;
    const gboolean started = pthread_create(&probe, &attributes, take_glib_locks, NULL) == 0;
    pthread_attr_destroy(&attributes);
    const struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    if (!started || pthread_timedjoin_np(probe, NULL, &deadline) == 0)
        return PLUGIN_OK;
    pthread_detach(probe);
    if (error)
        *error = glib_locked;
    return plugin_error_status(glib_locked);
}
