// Snapshots of what a runtime holds. Each is immutable, owns all that it points to, and may outlive
// the runtime. The rules in plugin.h apply.
#ifndef GPUPLUG_INSPECT_H
#define GPUPLUG_INSPECT_H

#include <gpuplug/runtime.h>

typedef enum plugin_slot_kind {
    PLUGIN_SLOT_FUNCTION = 0,
    PLUGIN_SLOT_NAMED = 1,
    PLUGIN_SLOT_INSTANCE = 2,
} plugin_slot_kind;

typedef enum plugin_form {
    PLUGIN_FORM_TABLE = 0,     // called through the table
    PLUGIN_FORM_PROMOTING = 1, // through the table, until the inlined form takes over
    PLUGIN_FORM_INLINED = 2,
} plugin_form;

typedef struct plugin_slot_info {
    plugin_slot slot;
    plugin_slot_kind kind;
    const char *name;
    const char *interface; // the type, such as "void(Neuron&, float)"
    const char *target;    // what a named slot or an instance refers to; otherwise NULL
    plugin_form form;
    const char *reason; // why a slot that was to be inlined stays on the table; otherwise NULL

    // The rest describes the function that a call reaches, and is zero for an empty named slot.
    const char *plugin;
    const plugin_pair *parameters; // with their values as text; ends at a NULL name, never NULL
    unsigned registers;
    unsigned stack_bytes;
    unsigned spill_bytes;
    bool recursive;
} plugin_slot_info;

typedef struct plugin_slot_list {
    size_t count;
    const plugin_slot_info *const *slots; // by name
} plugin_slot_list;

typedef struct plugin_info {
    const char *name;
    const char *path; // NULL for source in memory
    bool dispatcher;
    unsigned version;          // counts up from 1 for each name; 0 if none has ever loaded
    unsigned previous_version; // what a rollback returns to; 0 if there is none
    const char *hash;          // of its source, headers and options; NULL for version 0
    double compile_ms;         // what compiling it, or fetching it from the cache, took
    bool cached;
    bool missing;                 // its watched file is gone
    const char *error;            // why its latest change failed; NULL after a good one
    const plugin_pair *variables; // with their types; ends at a NULL name, never NULL
    const char *compiler;         // "nvrtc" or "nvcc"; NULL for code that came compiled
    const char *compiler_reason;  // why it was that one
    int64_t error_time;           // of `error`, as in plugin_event
    unsigned held_version;        // the one that is held back after a fault, or 0
} plugin_info;

typedef enum plugin_problem_kind {
    PLUGIN_PROBLEM_FAILED = 0,  // the latest change of a plugin or a watched path
    PLUGIN_PROBLEM_MISSING = 1, // a watched path
    PLUGIN_PROBLEM_HELD = 2,    // a change, because of a fault before the restart
    PLUGIN_PROBLEM_FAULT = 3,   // of the device
} plugin_problem_kind;

typedef struct plugin_problem {
    plugin_problem_kind kind;
    const char *subject;
    const char *message;
    int64_t time; // as in plugin_event
} plugin_problem;

typedef struct plugin_report {
    plugin_device device;
    const char *device_name;
    const char *architecture;
    uint64_t generation; // counts commits
    const char *hash;    // as plugin_transaction_hash(), for what is live now
    size_t generations_loaded;
    bool pending;           // a change waits for plugin_commit_pending()
    const char *last_error; // of the latest change that failed; NULL if none has
    const char *fault;      // NULL unless the device has faulted

    // The stages of the latest commit. `pause_ms` is how long persistent kernels stood still.
    double compile_ms, link_ms, trial_ms, load_ms, commit_ms, pause_ms;

    size_t plugin_count;
    const plugin_info *const *plugins; // by name

    // What is wrong now. A healthy runtime has none.
    size_t problem_count;
    const plugin_problem *const *problems; // by subject
    // When `last_error` came, and when a later change put it right; 0 if none has.
    int64_t last_error_time, last_error_mended;
    const char *state_directory; // NULL if there is none
    double record_ms;            // what the latest commit took to be written there

    // Since the runtime was created.
    uint64_t failed_changes;
    double total_compile_ms, total_link_ms, total_trial_ms, total_load_ms, total_record_ms,
        total_commit_ms, total_pause_ms;
} plugin_report;

// What the compilers were given for a plugin or a file of the dispatcher, and what they made of it.
typedef struct plugin_code {
    // Its -std, -D, -U and -I options, and those that include its interfaces' headers; ends at
    // NULL.
    const char *const *arguments;
    const char *const *files; // of source code; ends at NULL
    const char *ptx;          // as the compiler wrote it; NULL unless it was asked for
    const void *cubin;        // relocatable, as it is linked: with its symbols renamed
    size_t cubin_size;
} plugin_code;

// Stores the code of the live version of `name`, for the caller to free. `with_ptx` may take a
// compile, and gives none for a dispatcher that came compiled.
PLUGIN_API plugin_status plugin_inspect_code(plugin_runtime *runtime, const char *name,
                                             bool with_ptx, plugin_code **code,
                                             plugin_error **error);

// Accepts NULL.
PLUGIN_API void plugin_code_free(plugin_code *code);

// Stores the live slots: all, or those of `interface`, which is a name or a type. One that no
// loaded code has takes a compile. The caller frees the list.
PLUGIN_API plugin_status plugin_list(plugin_runtime *runtime, const char *interface,
                                     plugin_slot_list **list, plugin_error **error);

// Accepts NULL.
PLUGIN_API void plugin_slot_list_free(plugin_slot_list *list);

// The runtime's state and its plugins. It works after a fault too. The caller frees it.
PLUGIN_API plugin_report *plugin_inspect(plugin_runtime *runtime);

// Accepts NULL.
PLUGIN_API void plugin_report_free(plugin_report *report);

#endif
