// The types of an object's symbols and signatures, as its compiler laid them out. They come from
// compiling the source again with debug information. Immutable and reference-counted.
#ifndef GP_TOOLCHAIN_TYPES_TYPES_H
#define GP_TOOLCHAIN_TYPES_TYPES_H

#include "toolchain/toolchain.h"
#include "toolchain/types/layout.h"

#define GP_MUTABLE "mutable "

typedef struct gp_types gp_types;

typedef struct gp_symbol_type {
    const gp_layout *layout; // of a variable, of a function, or of a vtable's class
    gp_shape shape;          // of a variable that has a name outside a function
    gboolean has_mutable;    // such a variable is const, but is known to have a mutable member
} gp_symbol_type;

typedef struct gp_named_layout {
    const char *name; // qualified, and the same in every unit
    const gp_layout *layout;
} gp_named_layout;

// Through the cache, for a source that has text. Unless the result is cached, it fails with
// PLUGIN_ERROR_CONFLICT if a header has changed since `object` was compiled.
gp_types *gp_types_of(const gp_toolchain *toolchain, const gp_source *source,
                      const gp_object *object, GError **error);

gp_types *gp_types_ref(gp_types *types);
void gp_types_unref(gp_types *types);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_types, gp_types_unref)

// For a symbol of the object's cubin, defined or not, with or without its suffix. A function's
// first argument is `this`, if it has one. NULL if `types` is, and where the compiler cannot be
// asked: for a static that a function in a header or a macro declares, an instance of a function
// template that is only declared, and the vtable of a class that is local to a function.
const gp_symbol_type *gp_types_symbol(const gp_types *types, const char *symbol);

// The gp_named_layouts of the classes and enums that an export's, slot's or interface's spelling
// names, also through pointers and references. Incomplete ones are left out. The caller frees the
// array, whose contents belong to `types`. That may be NULL.
GArray *gp_types_in_signature(const gp_types *types, const char *spelling);

// Respells each const variable that has a mutable member as "mutable T", so that it counts as
// state. Of a const class in code from nvcc nothing is known, so that is taken to have one.
// `object` must not be shared yet, and `types` may be NULL.
void gp_mark_mutable_variables(const gp_source *source, gp_object *object, const gp_types *types);

#endif
