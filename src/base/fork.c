#include "base/fork.h"

#include "base/error.h"

#include <pthread.h>

unsigned gp_fork_depth;
static plugin_error *refusal;

static void count_fork(void) {
    gp_fork_depth++;
}

static void prepare_for_forks(void) {
    refusal = gp_error_permanent(PLUGIN_ERROR_ARGUMENT,
                                 "this runtime was created before fork(), and only the parent "
                                 "process can use it; create another in the child");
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
