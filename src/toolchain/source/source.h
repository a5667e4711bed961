// All that goes into one compile, apart from headers. Immutable and reference-counted.
#ifndef GP_TOOLCHAIN_SOURCE_SOURCE_H
#define GP_TOOLCHAIN_SOURCE_SOURCE_H

#include "base/change.h"
#include "base/containers.h"
#include "base/file.h"
#include "base/path.h"
#include "process/wire.h"
#include "toolchain/ptx/rewrite.h"

#include <gpuplug/runtime.h>

#define GP_DEFAULT_INTERFACE "float(float)"

// A declared interface. Immutable and reference-counted.
typedef struct gp_interface {
    char *name;
    plugin_interface_options *options;
    gp_location *origin; // as in gp_change
} gp_interface;

gp_interface *gp_interface_new(const gp_change *change);
void gp_interface_unref(gp_interface *interface);

typedef struct gp_source {
    gboolean dispatcher;
    gboolean ours; // runtime_kernels/builtin.cu, or a kernel for arrays
    char *name;
    char *path;   // NULL for source in memory
    char *text;   // NULL for compiled code,
    GBytes *code; // which is here
    gp_code_kind code_kind;
    gp_program_object *program;   // what that is part of, if it came from a program
    plugin_load_options *options; // without variables
    char *directory;              // where a relative path in `flags` starts

    gboolean keep_ptx; // its object's entry is to have the compiler's "ptx"
    gboolean partial;  // it is one file of several, and need not export anything

    // What a link with other code needs of it.
    gp_rewrite rewrite;
    gboolean constants_in_homes;
    char **held_functions; // C++ names of functions that pointers may lead to; or NULL

    GPtrArray *interfaces; // of gp_interface: the declared ones that it refers to
} gp_source;

// Reads a LOAD's or DISPATCHER's file, if need be. `interfaces` maps names to gp_interfaces, and
// may be NULL.
gp_source *gp_source_new(const gp_change *change, GHashTable *interfaces,
                         const plugin_limits *limits, GError **error);

// The same source with other options, which must be valid.
gp_source *gp_source_with_options(const gp_source *source, const plugin_load_options *options);

// One of a plugin's files, as a source of its own. With `text` it is the one that has the exports.
gp_source *gp_source_part(const gp_source *plugin, const char *path, const char *text,
                          const plugin_limits *limits, GError **error);

gp_source *gp_source_ref(gp_source *source);
void gp_source_unref(gp_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_source, gp_source_unref)

// Whether it is a plugin that is compiled code, or that has further files.
static inline gboolean gp_has_parts(const gp_source *source) {
    return !source->dispatcher &&
           (source->code || (source->options->sources && *source->options->sources));
}

// What messages call it: its path, or its name.
const char *gp_source_label(const gp_source *source);

// The first line that has the last identifier of `name`, or else the source as a whole. The file
// name belongs to `source`.
gp_location gp_source_locate(const gp_source *source, const char *name);

// Adds its name, its contents, and its and its interfaces' options that have one of `effects`.
void gp_source_hash(const gp_source *source, unsigned effects, GChecksum *checksum);

const char *gp_source_standard(const gp_source *source);

// Its include paths, and the directories of its interfaces' headers.
GPtrArray *gp_source_include_paths(const gp_source *source);

// Adds -I for those, and -D for the defines that must come before any header.
void gp_source_add_arguments(const gp_source *source, GPtrArray *arguments);

// Appends the other defines. They follow our headers, where a macro such as T or N would do harm.
void gp_source_write_defines(const gp_source *source, GString *unit);

// The same as -D options.
void gp_source_add_other_defines(const gp_source *source, GPtrArray *arguments);

#endif
