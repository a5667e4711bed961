// Image -> running code, for CUDA and for the CPU behind one interface.
//
// The gate is a read-write lock on the live generation. Every launch and rebind holds it shared,
// and a commit holds it exclusively. A thread that also needs the runtime's lock takes the gate
// first.
#ifndef GP_DEVICE_DEVICE_H
#define GP_DEVICE_DEVICE_H

#include "base/lock.h"
#include "base/spans.h"
#include "toolchain/link/image.h"
#include "toolchain/twin/twin.h"

#include <gpuplug/detail/abi.h>
#include <gpuplug/host.h>
#include <gpuplug/runtime.h>
#include <pthread.h>
#include <stdatomic.h>

typedef struct gp_device gp_device;

typedef struct gp_generation {
    gp_image *image;
    guint64 number; // from 1, once it is published
} gp_generation;

typedef enum gp_operation_kind {
    GP_MAP,
    GP_ZIP,
    GP_MAP_EACH,
    GP_REDUCE,
    GP_OPERATION_KINDS,
} gp_operation_kind;

typedef struct gp_operation {
    gp_operation_kind kind;
    gboolean wide; // double, not float
    plugin_slot slot;
    const void *input;
    const void *second; // a zip's right side, or the slots of a map_each
    void *output;
    size_t count;
    double initial;
} gp_operation;

// A variable of the live generation, or else a slot's parameters.
typedef struct gp_place {
    const gp_variable *variable;
    plugin_slot slot;
} gp_place;

// What a variable holds after a commit.
typedef struct gp_start {
    const gp_variable *variable;
    const gp_variable *from; // the live variable whose contents it keeps; NULL for its initialiser
    gboolean assigned;       // it starts anew even if another name for it is kept
    GArray *spans;           // what is written over the initialiser, or NULL
} gp_start;

// What a commit makes live, apart from code.
typedef struct gp_handover {
    const plugin_slot *targets; // by slot
    GBytes *const *parameters;  // by slot; NULL where there are none
    GArray *starts;             // of gp_start; with no new code, only for the assigned variables
} gp_handover;

// A commit that has no new code, and so changes the live generation.
typedef struct gp_update {
    GArray *slots;    // of gp_slot_plan
    gboolean ordered; // it comes after all earlier work, which otherwise may see it happen
    // A running kernel would miss it: it writes to constant memory, or rebinds a kernel's slot.
    gboolean needs_relaunch;
} gp_update;

// What each kind of device implements. Functions marked optional are NULL for a device that has no
// use for them.
typedef struct gp_device_ops {
    void (*destroy)(gp_device *device);

    // Fails if the program has destroyed what the device runs in. NULL if it cannot.
    gboolean (*check)(gp_device *device, GError **error);

    // Optional. Persistent kernels stand still between a successful park and the resume, on the
    // same thread and without the gate. That returns for how many milliseconds. Parks nest.
    gboolean (*park)(gp_device *device, GError **error);
    // The same, but it goes ahead after `park_ms`, so a resume always follows. It is for calls
    // that are allowed to wait for running kernels but not known to.
    void (*try_park)(gp_device *device);
    double (*resume)(gp_device *device);

    // Takes the image, also on failure. A generation is then either published or discarded.
    gp_generation *(*load)(gp_device *device, gp_image *image, GError **error);
    void (*discard)(gp_device *device, gp_generation *generation);
    // Optional. These go around the locks of a commit. `update` is NULL for one with new code.
    gboolean (*begin_commit)(gp_device *device, const gp_update *update, GError **error);
    double (*end_commit)(gp_device *device);
    // With the values and the gate locked exclusively. One of `generation` and `update` is NULL.
    // `left_behind` counts the program's graphs that keep the old generation.
    gboolean (*publish)(gp_device *device, gp_generation *generation, const gp_update *update,
                        const gp_handover *handover, guint *left_behind, GError **error);

    // Before an operation, without the gate.
    gboolean (*warm)(gp_device *device, const gp_operation *operation, GError **error);

    // Optional. With the gate held.
    gboolean (*bind)(gp_device *device, plugin_slot slot, plugin_slot target, plugin_stream stream,
                     GError **error);
    // Under gp_device_submit().
    gboolean (*operate)(gp_device *device, const gp_operation *operation, plugin_stream stream,
                        GError **error);

    // Optional, where variables live in twins alone. With the values locked. NULL `bytes` restore a
    // variable's initialiser. Bytes in page-locked memory must last until the stream has done.
    gboolean (*write)(gp_device *device, gp_place place, size_t offset, const void *bytes,
                      size_t size, plugin_stream stream, GError **error);
    gboolean (*read)(gp_device *device, const gp_variable *variable, size_t offset, void *bytes,
                     size_t size, plugin_stream stream, GError **error);
    void *(*address)(gp_device *device, const gp_variable *variable, GError **error);
    // Optional. Why rewritten code could not call this pointer, to follow "called ".
    char *(*explain_pointer)(gp_device *device, guint64 pointer);

    gboolean (*allocate)(gp_device *device, size_t bytes, void **buffer, GError **error);
    void (*free)(gp_device *device, void *buffer);
    gboolean (*copy)(gp_device *device, void *to, const void *from, size_t bytes,
                     plugin_stream stream, GError **error);
    gboolean (*wait)(gp_device *device, plugin_stream stream, GError **error);
    // The same, but a stream that is capturing is refused, and keeps its capture.
    gboolean (*wait_uncaptured)(gp_device *device, plugin_stream stream, GError **error);
} gp_device_ops;

enum { GP_RECENT = 8, GP_CHANGE_LENGTH = 160 };

typedef struct gp_recent_change {
    _Atomic(const char *) slot; // of a rebind
    _Atomic(const char *) target;
    char text[GP_CHANGE_LENGTH]; // of anything else, which has no slot
} gp_recent_change;

struct gp_device {
    const gp_device_ops *ops;
    plugin_device kind;
    char *name;
    char *architecture; // NULL without a GPU

    // Reads and writes of values hold this shared, since they can wait for a stream and so must not
    // hold the gate. A commit locks it before the gate.
    pthread_rwlock_t values;
    pthread_rwlock_t gate;
    plugin_stream own_stream; // that waits for none of the program's; NULL without a GPU
    gp_generation *live;
    atomic_size_t generations_loaded;
    volatile gpuplug_signals *signals; // NULL without a GPU; it goes with the CUDA context
    atomic_ullong host_bad_call;       // as the signals' `bad_call`, for twins

    // The error that every call gives after a fault, which is set once; and what its notes tell.
    _Atomic(GError *) fault;
    _Atomic(gint64) fault_time;
    // Called before anyone is told that code has faulted, under any lock. May be NULL.
    void (*on_fault)(void *data);
    void *fault_data;
    _Atomic(const char *) launches[GP_RECENT];
    atomic_uint launch_count;
    gp_mutex changes_lock; // for the texts
    gp_recent_change changes[GP_RECENT];
    atomic_uint change_count;
};

gp_device *gp_gpu_new(const plugin_runtime_options *options, const plugin_limits *limits,
                      GError **error);

// With no `calls` it is PLUGIN_DEVICE_NONE, and runs nothing.
gp_device *gp_cpu_new(const gp_host_calls *calls);

// The parts of a device that the GPU and the CPU implementations have in common.
void gp_device_init(gp_device *device, const gp_device_ops *ops, plugin_device kind);
void gp_device_clear(gp_device *device);

gboolean gp_device_park(gp_device *device, GError **error);
double gp_device_resume(gp_device *device);

// A commit runs between these two calls, with the values and the gate locked exclusively. The
// second returns for how many milliseconds the first had persistent kernels parked.
gboolean gp_device_begin_commit(gp_device *device, const gp_update *update, GError **error);
double gp_device_end_commit(gp_device *device);

void gp_values_lock_shared(gp_device *device);
void gp_values_unlock(gp_device *device);

void gp_gate_lock_shared(gp_device *device);
void gp_gate_lock(gp_device *device);
void gp_gate_unlock(gp_device *device); // after either

// Runs `work` with the gate locked shared. If that fails with GP_NEEDS_PARKING, it is run once more
// with the persistent kernels parked; parking needs the gate unlocked. `error` may not be NULL.
typedef gboolean (*gp_work)(const void *data, GError **error);
gboolean gp_device_submit(gp_device *device, gp_work work, const void *data, GError **error);

#define GP_NEEDS_PARKING (gp_needs_parking_quark())
GQuark gp_needs_parking_quark(void);

// The names must live as long as the device. `target` may be NULL.
void gp_device_note_launch(gp_device *device, const char *name);
void gp_device_note_change(gp_device *device, const char *text);
void gp_device_note_bind(gp_device *device, const char *slot, const char *target);

// Records the fault, if it is the first, and fails as gp_device_check_fault() does.
gboolean gp_device_fault(gp_device *device, const char *cause, GError **error);
// The same, with `message` as the whole text.
gboolean gp_device_fail_for_good(gp_device *device, const char *message, GError **error);
// Fails if the device has faulted or its context is gone. It precedes any use of the signals.
gboolean gp_device_check_fault(gp_device *device, GError **error);

// The latest bad call since the last time, as in gpuplug_signals, or 0.
guint64 gp_device_take_bad_call(gp_device *device);

// "float(float)", and so on.
const char *gp_operation_interface(const gp_operation *operation);
size_t gp_operation_element_size(const gp_operation *operation);

#endif
