// Creating a runtime, its limits, and the events that it reports. The rules in plugin.h apply.
#ifndef GPUPLUG_RUNTIME_H
#define GPUPLUG_RUNTIME_H

#include <gpuplug/error.h>

typedef enum plugin_device {
    PLUGIN_DEVICE_AUTO = 0, // a GPU if one is usable; otherwise the CPU, with a warning event
    PLUGIN_DEVICE_GPU = 1,  // a GPU, or PLUGIN_ERROR_NO_DEVICE
    PLUGIN_DEVICE_CPU = 2,  // plugins are compiled and linked for a GPU, and their twins run
    PLUGIN_DEVICE_NONE = 3, // plugins are compiled, linked and listed, and nothing runs
} plugin_device;

typedef enum plugin_event_kind {
    PLUGIN_EVENT_WARNING = 0,   // something worked, but deserves a look
    PLUGIN_EVENT_ERROR = 1,     // a change with no caller to tell failed; the old code serves
    PLUGIN_EVENT_LOADED = 2,    // a version of the plugin `subject` went live
    PLUGIN_EVENT_UNLOADED = 3,  // the plugin `subject` is gone
    PLUGIN_EVENT_MISSING = 4,   // the watched path `subject` is gone, and its code keeps serving
    PLUGIN_EVENT_COMMITTED = 5, // a generation went live; follows its LOADED and UNLOADED events
    PLUGIN_EVENT_INLINED = 6,   // the named slot `subject` now runs inlined
    PLUGIN_EVENT_PROGRESS = 7,  // `done` of a transaction's `total` sources are compiled
    PLUGIN_EVENT_FAULT = 8,     // the device faulted; sent once
    PLUGIN_EVENT_CHANGED = 9,   // a commit changed the slot, instance, interface or value `subject`
    PLUGIN_EVENT_HELD = 10,     // a restart keeps back a change to `subject`, because of a fault
    PLUGIN_EVENT_MENDED = 11,   // the plugin or path `subject` is no longer failed or missing
} plugin_event_kind;

// Valid during the callback only. Later releases may add kinds: ignore unknown ones.
typedef struct plugin_event {
    plugin_event_kind kind;
    const char *subject;       // a plugin, slot or path; may be NULL
    const char *message;       // for people; never NULL
    const plugin_error *error; // for ERROR and FAULT
    size_t done, total;        // for PROGRESS
    // For LOADED, UNLOADED and CHANGED: a watched file's path, "the program", "client pid 123" or
    // "the state directory".
    const char *origin;
    int64_t time; // in microseconds since 1970
} plugin_event;

// Runs on any thread, the library's own too, but never twice at once for one runtime. It may look
// things up (plugin_find, plugin_list, plugin_inspect); it must not change or destroy the runtime.
typedef void (*plugin_event_callback)(const plugin_event *event, void *user);

// Past a limit comes PLUGIN_ERROR_LIMIT. Zero means the default, shown beside each field.
typedef struct plugin_limits {
    size_t size;
    size_t source_bytes;   // one source or header: 16 MiB
    size_t object_bytes;   // one dispatcher file from nvcc: 1 GiB
    size_t include_depth;  // 100
    size_t manifest_bytes; // 4 MiB
    size_t manifest_depth; // nested lists and maps: 32
    size_t manifest_nodes; // values, after aliases are expanded: 1,000,000
    size_t plugins;        // in one runtime: 5,000
    size_t compile_ms;     // one compile or link: 120,000
    size_t compile_bytes;  // the memory of one worker: 8 GiB
    size_t trial_ms;       // one check of a trial run: 10,000
    size_t park_ms;        // for persistent kernels to park: 1,000
    size_t cache_bytes;    // the disk cache, which drops its oldest entries instead: 1 GiB
    size_t workers;        // compilers at once: as many as the process may use cores
    size_t prepared_ms;    // a change's wait for the program to end a prepared one: 10,000
    size_t versions;       // of each plugin, past which the oldest are dropped instead: 10
    size_t state_bytes;    // the journal in a state directory: 256 MiB
} plugin_limits;

typedef struct plugin_runtime_options {
    size_t size;
    // A GPU runtime uses `context` (a CUcontext, which must outlive it) if given. Otherwise AUTO
    // uses the calling thread's current context, if any. Otherwise it shares the primary context of
    // GPU `ordinal`, as the CUDA runtime API does.
    plugin_device device;
    int ordinal;
    struct CUctx_st *context;
    // What to compile for, such as "sm_90a". Default: the GPU's own, or "sm_90" without one.
    const char *architecture;

    // Loaded before plugin_runtime_create() returns, and watched from then on: see watch.h.
    const char *manifest;
    const char *const *directories; // ends at NULL
    // Also rescan this often, for file systems that inotify cannot see. Default: every second on a
    // network file system, otherwise never.
    unsigned rescan_ms;
    // Changes that the program did not make itself wait for plugin_commit_pending().
    bool manual_commit;

    // Default: $GPUPLUG_CACHE_DIR, or gpuplug under $XDG_CACHE_HOME. "" turns the cache off.
    const char *cache_directory;
    const plugin_limits *limits;

    plugin_event_callback on_event;
    void *user; // passed to on_event; must outlive the runtime

    // Each commit is recorded there before it goes live, and the runtime starts from what was. It
    // is made if need be. Default: none. See history.h.
    const char *state_directory;
} plugin_runtime_options;

// Stores a new runtime, or NULL on failure. The caller destroys it.
PLUGIN_API plugin_status plugin_runtime_create(const plugin_runtime_options *options,
                                               plugin_runtime **runtime, plugin_error **error);

// Waits for the work launched through the runtime, then frees it with its kernel handles. Accepts
// NULL. No other thread may be using it, and its buffers, transactions, graphs, persistent kernels,
// host functions and control sockets must be released first. Code that a CUDA graph of the
// program's still refers to stays loaded.
PLUGIN_API void plugin_runtime_destroy(plugin_runtime *runtime);

// Where the runtime's work runs; never PLUGIN_DEVICE_AUTO.
PLUGIN_API plugin_device plugin_runtime_device(const plugin_runtime *runtime);

// For people, such as "NVIDIA H100 80GB HBM3" or "CPU twin". Owned by the runtime.
PLUGIN_API const char *plugin_runtime_device_name(const plugin_runtime *runtime);

#endif
