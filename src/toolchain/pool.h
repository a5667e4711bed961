// The workers that compile and link. Thread-safe.
#ifndef GP_TOOLCHAIN_POOL_H
#define GP_TOOLCHAIN_POOL_H

#include <glib.h>
#include <gpuplug/runtime.h>

#define GP_WORKER_NAME "gpuplug-worker"

typedef struct gp_pool gp_pool;

// Finds a toolkit for the `driver`, as gp_find_toolkit() does, and starts the first worker. It
// fails with the thing to install.
gp_pool *gp_pool_new(size_t workers, int driver, GError **error);
void gp_pool_free(gp_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_pool, gp_pool_free)

GVariant *gp_pool_toolkit(const gp_pool *pool);

// What the first worker said of itself: "architectures", and "identity" for cache keys.
GVariant *gp_pool_greeting(const gp_pool *pool);

// Ends `job` and runs it on an idle worker. A reply may still report failure, by lacking "output";
// NULL means that the job's input is not to blame, or that the worker passed a limit or died.
// `subject` starts that message. A job whose files are deleted under it is run again.
GVariant *gp_pool_run(gp_pool *pool, GVariantDict *job, const plugin_limits *limits,
                      const char *subject, GError **error);

// Stops the workers that have been idle for a while, except the one used last. Returns whether it
// is worth calling again later.
gboolean gp_pool_trim(gp_pool *pool);

#endif
