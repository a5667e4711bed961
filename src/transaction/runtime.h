// What the files of the runtime share.
//
// In the order in which they are taken: the turn, of which a runtime has one, is held by a
// transaction from prepare to its end. Then come the context's park lock, the device's gate, and
// then `lock`. Events are sent with none of the last three.
#ifndef GP_TRANSACTION_RUNTIME_H
#define GP_TRANSACTION_RUNTIME_H

#include "base/error.h"
#include "base/fork.h"
#include "device/device.h"
#include "model/model.h"

#include <gpuplug/plugin.h>

typedef struct gp_timings {
    double compile, link, trial, load, commit, pause;
} gp_timings;

// The latest failure of a change to one plugin.
typedef struct gp_failure {
    char *path;
    char *message;
    const void *watch; // whose change it was, or NULL; only to be compared
} gp_failure;

struct plugin_runtime {
    unsigned fork_depth;            // of the process that created it
    plugin_runtime_options options; // without what it points to
    char *cache_directory;
    gp_toolchain *toolchain;
    gp_device *device;
    gp_unit *builtin;
    gp_host_calls host_calls;
    struct gp_watcher *watcher;

    GMutex event_lock;
    atomic_bool fault_sent;
    GMutex kernel_lock;  // for `kernels` alone
    GHashTable *kernels; // plugin_kernels by name

    GMutex lock; // for the rest
    GCond changed;
    gp_model *model;
    GPtrArray *slot_names;    // by number, for the runtime's life
    GHashTable *slot_numbers; // by name and type
    GHashTable *versions;     // the latest number given to each unit's name
    GHashTable *failures;     // gp_failures by name
    GHashTable *missing;      // for each watch, the names of the plugins whose files are gone
    char *last_error;
    gp_timings timings;
    gboolean stopping;
    GThread *inliner; // started by the first slot that is marked inline

    plugin_transaction *turn; // who has it
    GThread *turn_thread;
    plugin_transaction *pending; // if set, it has the turn, and waits for the program
    int pending_fd;
    GPtrArray *deferred; // the gp_changes that were submitted, and had to give up the turn

    guint64 revision;         // counts the changes that bear on inlining
    guint64 settled_revision; // the latest for which there is nothing left to build
};

// Whether a parent process created it. Its threads, helpers and device are then out of reach, and
// its locks may be held for ever, so every public function asks before it does anything else.
static inline gboolean gp_is_inherited(const plugin_runtime *runtime) {
    return G_UNLIKELY(runtime->fork_depth != gp_fork_depth);
}

// For the start of a public function, after GP_REQUIRE(): returns the error for that.
#define GP_REQUIRE_OWN(runtime, error)                                                             \
    do {                                                                                           \
        if (gp_is_inherited(runtime))                                                              \
            return gp_refuse_inherited(error);                                                     \
    } while (0)

void gp_emit(plugin_runtime *runtime, plugin_event_kind kind, const char *subject,
             const char *format, ...) G_GNUC_PRINTF(4, 5);
void gp_emit_event(plugin_runtime *runtime, const plugin_event *event);

// Sends the error of a change that has no caller.
void gp_emit_error(plugin_runtime *runtime, const char *subject, const GError *error);

// gp_finish(), which also sends the event for a fault.
plugin_status gp_finish_call(plugin_runtime *runtime, GError *failure, plugin_error **error);

// Fails if the device has faulted, or once if earlier work has called a bad slot.
gboolean gp_check_health(plugin_runtime *runtime, GError **error);
// Its second half, for a caller that has just found the device sound.
gboolean gp_check_bad_calls(plugin_runtime *runtime, GError **error);

// Why a call of `number` as `interface`, which may be NULL, reaches no function. Needs the lock.
char *gp_explain_bad_slot(const plugin_runtime *runtime, plugin_slot number, const char *interface);

// The functions through which twins call slots.
gp_host_calls gp_host_calls_of(plugin_runtime *runtime);

// As plugin_host_acquire().
plugin_host_function *gp_host_acquire(plugin_runtime *runtime, plugin_slot number,
                                      const char *signature, GError **error);

// Fails unless the runtime has a GPU, which `what` needs.
struct gp_gpu *gp_require_gpu(plugin_runtime *runtime, const char *what, GError **error);

#endif
