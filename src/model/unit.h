// One compiled version of a plugin, or of a part of the dispatcher. Reference-counted, and once it
// is live, immutable apart from its twin.
#ifndef GP_MODEL_UNIT_H
#define GP_MODEL_UNIT_H

#include "model/archive.h"
#include "toolchain/toolchain.h"
#include "toolchain/twin/twin.h"
#include "toolchain/types/types.h"

typedef struct gp_unit {
    gp_source *source;
    gp_object *object;
    gp_types *types; // NULL if it shares and keeps no type with a layout, or if none could be read
    gp_digest hash;  // of its code: source, headers and options, without paths
    gp_digest settings; // of its other options
    guint64 identity;   // shared by the units between which all state is carried
    unsigned version;
    double compile_ms;
    gboolean cached;
    gboolean restored; // it came from the state directory
    // Both are g_atomic_rc_boxes. The first is NULL for the library's own code and a program's. The
    // second is a directory that is removed with its last unit, or NULL.
    gp_archive *archive;
    char *copies;

    // Under the runtime's lock. NULL until host code needs them.
    GBytes *twin_code;
    gp_twin *twin;
} gp_unit;

// `inputs` is as for gp_compile().
gp_unit *gp_unit_compile(const gp_toolchain *toolchain, gp_source *source, GArray **inputs,
                         GError **error);

// The same for a part of the dispatcher that is the library's own.
gp_unit *gp_unit_compile_ours(const gp_toolchain *toolchain, const char *name, const char *text,
                              GError **error);

// What `hash` would be for the options that it was last compiled with.
gp_digest gp_unit_code_hash(const gp_unit *unit);

// A copy that shares the twin, and so needs the runtime's lock.
gp_unit *gp_unit_copy(const gp_unit *unit);

// Gives a copy an identity of its own and no twin, so that it starts from its initialisers.
void gp_unit_reset_state(gp_unit *copy);

// Gives a copy another form of the same code.
void gp_unit_set_code(gp_unit *copy, gp_source *source, gp_object *object);

// Compiles a copy again with other options, which must not change what it computes.
gboolean gp_unit_recompile(gp_unit *copy, const gp_toolchain *toolchain,
                           const plugin_load_options *options, GError **error);

// Compiles a copy again with these instances of template kernels too.
gboolean gp_unit_add_kernels(gp_unit *copy, const gp_toolchain *toolchain, const char *const *names,
                             GError **error);

// Builds the code of the unit's twin, unless that is there, and loads it.
gboolean gp_unit_open_twin(gp_unit *copy, const gp_toolchain *toolchain, const gp_host_calls *calls,
                           GError **error);

gp_unit *gp_unit_ref(gp_unit *unit);
void gp_unit_unref(gp_unit *unit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_unit, gp_unit_unref)

// Where it was loaded from, which is not its source's path if that is among its `copies`.
static inline const char *gp_unit_path(const gp_unit *unit) {
    return unit->archive ? unit->archive->path : unit->source->path;
}

#endif
