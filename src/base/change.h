// One item of a transaction, whichever way it came in.
#ifndef GP_BASE_CHANGE_H
#define GP_BASE_CHANGE_H

#include "base/diagnostic.h"
#include "base/options.h"
#include "base/program_object.h"

// In the order in which a transaction applies them. Loads, unloads and rollbacks are one step, and
// keep their order among themselves.
typedef enum gp_change_kind {
    GP_CHANGE_INTERFACE,  // declares `name` as `interface`, or forgets it if that is NULL
    GP_CHANGE_DISPATCHER, // like LOAD
    GP_CHANGE_LOAD,       // `name` from `text`, or else from the file `path`, with `options`
    GP_CHANGE_UNLOAD,     // `name`; if `path` is set, only if that is where it came from
    GP_CHANGE_ROLLBACK,   // `name` to `version`, or to the previous one if that is 0
    GP_CHANGE_INSTANCE,   // `name` calls the function `text` with `parameters`; NULL removes it
    GP_CHANGE_BIND,       // the named slot `name` to the target `text`, or to nothing
    GP_CHANGE_INLINE,     // marks the named slot `name`, if `wanted`
    GP_CHANGE_SET,        // the value `name` to `text`, or to its initial value

    // The library makes these two, each for a transaction of its own.
    // The first adds the template kernel `name` to the dispatcher. With `text`, that is the source
    // of a kernel for arrays, which becomes a unit of the library's own.
    GP_CHANGE_TEMPLATE_INSTANCE,
    GP_CHANGE_INLINED_FORM, // runs the live code as `form`
} gp_change_kind;

typedef struct gp_change {
    gp_change_kind kind;
    char *name;
    char *path; // absolute; NULL for source in memory
    char *text;
    gp_program_object *program; // a DISPATCHER's code, if `path` is a program that has several
    plugin_load_options *options;
    plugin_interface_options *interface;
    plugin_pair *parameters;
    gboolean wanted;
    unsigned version;
    char *slot_type;   // for a BIND to nothing: the interface of the slot to make, if there is none
    char *from;        // as an event's origin; NULL for the program
    gboolean releases; // it makes live what was held back
    gboolean restoring; // it comes from the state directory
    struct gp_inlined_form *form;
    GDestroyNotify free_form;
    const void *watch;     // the watch that it came from, or NULL; only to be compared
    gp_location *origin;   // the manifest entry that asked for it, or NULL
    gboolean in_directory; // it was not asked for by name
    gboolean optional;     // if it fails, the transaction goes on without it
    // A load's variables, or a SET, that were applied before. They go only to a plugin that starts
    // with no values, since anywhere else they would undo what an operator has set.
    gboolean repeated;
    plugin_status reported; // how it failed before, if it is a retry; that gets no second event

    // Preparing a transaction fills these in.
    GError *error;  // why this change failed or was left out; NULL for one that was not to blame
    GArray *inputs; // of gp_input: the headers that a load read or looked for, if it was compiled
    gboolean compile_failed; // `error` comes from compiling this source alone
    gboolean values_failed;  // `error` is from checks that ran with values which were set earlier
    gboolean skipped;        // it succeeds with no effect
} gp_change;

#define GP_FROM_PROGRAM "the program"
#define GP_FROM_STATE "the state directory"

static inline const char *gp_change_from(const gp_change *change) {
    return change->from ? change->from : GP_FROM_PROGRAM;
}

static inline gboolean gp_change_applies(const gp_change *change) {
    return !change->error && !change->skipped;
}

// Copies `name` and `text`; the latter may be NULL.
gp_change *gp_change_new(gp_change_kind kind, const char *name, const char *text);

// A LOAD or DISPATCHER, checked and with its options copied. `path` is from the working directory.
// It is NULL for source in memory, which then needs `options->name` or `name`.
gp_change *gp_change_new_load(gp_change_kind kind, const char *path, const char *name,
                              const char *text, const plugin_load_options *options, GError **error);

// An INTERFACE, checked and with its options copied.
gp_change *gp_change_new_interface(const char *name, const plugin_interface_options *options,
                                   GError **error);

void gp_change_free(gp_change *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_change, gp_change_free)

// An array that owns its gp_changes.
GPtrArray *gp_changes_new(void);

#endif
