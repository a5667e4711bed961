// A runtime's state, which transactions change and the folders above this one read.
#ifndef GP_TRANSACTION_RUNTIME_H
#define GP_TRANSACTION_RUNTIME_H

#include "base/error.h"
#include "base/fork.h"
#include "base/lock.h"
#include "base/trouble.h"
#include "device/device.h"
#include "model/model.h"

#include <gpuplug/plugin.h>

typedef struct gp_timings {
    double compile, link, trial, load, record, commit, pause;
} gp_timings;

// The latest failure of a change to one plugin.
typedef struct gp_failure {
    char *path;
    char *message;
    const void *watch; // whose change it was, or NULL; only to be compared
    gint64 time;
} gp_failure;

typedef struct gp_last_error {
    char *subject, *message;
    gint64 time, mended;
} gp_last_error;

// One more receiver of events, beside the program's callback.
typedef struct gp_follower {
    plugin_event_callback function;
    void *data;
} gp_follower;

struct plugin_runtime {
    unsigned fork_depth;            // of the process that created it
    plugin_runtime_options options; // without what it points to
    char *cache_directory;
    gp_toolchain *toolchain;
    gp_device *device;
    gp_unit *builtin;
    gp_host_calls host_calls;
    struct gp_watcher *watcher;
    struct gp_inliner *inliner;
    struct gp_specialiser *specialiser;
    GArray *subscriptions;
    _Atomic(struct gp_state *) state; // NULL without a state directory
    GSList *abandoned_states;         // from which nothing could be restored
    _Atomic(const char *) operating;  // the slot of the latest built-in operation, or NULL
    atomic_uint operating_launch;     // the device's `launch_count` then

    gp_mutex event_lock; // keeps the callback from running twice at once
    GArray *followers;   // under that
    atomic_bool fault_sent;
    gp_mutex rebind_lock; // keeps the model and the device's table in the same order of rebinds
    gp_mutex kernel_lock; // for the next two alone
    GHashTable *kernels;  // plugin_kernels by name
    GHashTable *array_kernels; // the GPU's gp_kernels by gp_array_variant

    gp_mutex lock; // for the rest
    GCond changed; // `stopping`, `current` or its state, or a revision
    gp_model *model;
    guint64 generation;           // the number of the device's `live`, which itself needs the gate
    GPtrArray *slot_names;        // by number, for the runtime's life
    GHashTable *slot_numbers;     // by name and type
    GHashTable *versions;         // the latest number given to each unit's name
    GHashTable *failures;         // gp_failures by name
    GHashTable *missing;          // for each watch, the names of the plugins whose files are gone
    GHashTable *array_signatures; // gp_array_signatures by type, for the runtime's life
    GHashTable *array_functions;  // gp_array_functions by slot, likewise
    GHashTable *troubles;         // for each watch, an array of gp_trouble
    gp_last_error last_error;
    guint64 failed_changes;
    gp_timings timings, total_timings;
    gboolean stopping;

    plugin_transaction *current; // the one that has the right to prepare, or NULL
    gint64 current_since;        // when it entered its state
    int pending_fd;
    GPtrArray *deferred; // the submitted gp_changes whose transaction was superseded
    GSList *holds;       // of plugin_hold
    guint overtakers;    // the transactions that wait for the right, and that no hold keeps back

    // These two may be read without the lock.
    _Atomic(guint64) inlining_revision; // counts the changes that bear on inlining
    _Atomic(guint64) built_revision;    // the latest for which there is no form left to build
};

// A runtime with no device and no toolchain yet. If its `pending_fd` is -1, errno says why.
plugin_runtime *gp_runtime_new(void);
// Makes every wait for the right to prepare fail, and tells the background threads to end.
void gp_runtime_stop(plugin_runtime *runtime);
void gp_runtime_free(plugin_runtime *runtime);

typedef enum gp_notice {
    GP_NOTICE_QUEUE, // the right to prepare is free, or the runtime is stopping
    GP_NOTICE_MODEL, // a commit or a rebind has changed the live model
} gp_notice;

// A subscriber is called with no lock, on the thread that made the change, and must be quick.
// Subscribe only while the runtime is being created.
typedef void (*gp_subscriber)(void *data, gp_notice notice);
void gp_subscribe(plugin_runtime *runtime, gp_subscriber function, void *data);
void gp_notify(const plugin_runtime *runtime, gp_notice notice);

// Whether a parent process created the runtime. Its threads, helpers and device are then out of
// reach, and its locks may be held for ever, so every public function asks before it does anything
// else.
static inline gboolean gp_is_inherited(const plugin_runtime *runtime) {
    return G_UNLIKELY(runtime->fork_depth != gp_fork_depth);
}

// For the start of a public function, after GP_REQUIRE(): returns the error for that.
#define GP_REQUIRE_OWN(runtime, error)                                                             \
    do {                                                                                           \
        if (gp_is_inherited(runtime))                                                              \
            return gp_refuse_inherited(error);                                                     \
    } while (0)

// These call the program, so the caller must hold no lock and have no kernels parked.
void gp_emit(plugin_runtime *runtime, plugin_event_kind kind, const char *subject,
             const char *format, ...) G_GNUC_PRINTF(4, 5);
void gp_emit_event(plugin_runtime *runtime, const plugin_event *event);

// A follower is called as the program's callback is, and must be quick. The first is FALSE if there
// are `most` already. Once the second has returned, there are no more calls.
gboolean gp_add_follower(plugin_runtime *runtime, gp_follower follower, guint most);
void gp_remove_follower(plugin_runtime *runtime, const void *data);

// Sends the error of a change that has no caller.
void gp_emit_error(plugin_runtime *runtime, const char *subject, const GError *error);

// gp_finish(), which also sends the event for a fault.
plugin_status gp_finish_call(plugin_runtime *runtime, GError *failure, plugin_error **error);

// Fails if the device has faulted, or once if earlier work has called a bad slot.
gboolean gp_check_health(plugin_runtime *runtime, GError **error);
// The check for bad calls alone, for a caller that has just checked for a fault. On a thread of the
// library's, such as a socket's, neither function reports a bad call: that is left for the program.
gboolean gp_check_bad_calls(plugin_runtime *runtime, GError **error);
// gp_check_health(), after a wait for work. A thread of the library's fails if a bad slot was
// called since it queued that work.
gboolean gp_check_finished_work(plugin_runtime *runtime, GError **error);
// Records that a twin, on the calling thread, has called a bad slot.
void gp_note_bad_call(plugin_runtime *runtime, plugin_slot number);

// Why a call of `number` as `interface`, which may be NULL, reaches no function. Needs the lock.
char *gp_explain_bad_slot(const plugin_runtime *runtime, plugin_slot number, const char *interface);

// Fails unless the runtime has a GPU, which `what` needs.
struct gp_gpu *gp_require_gpu(plugin_runtime *runtime, const char *what, GError **error);

// A copy of the unit of this name, or NULL.
static inline gp_unit *gp_copy_live_unit(plugin_runtime *runtime, const char *name) {
    GP_LOCK_SCOPE(&runtime->lock);
    const gp_unit *live = g_hash_table_lookup(runtime->model->units, name);
    return live ? gp_unit_copy(live) : NULL;
}

#endif
