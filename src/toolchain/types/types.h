// The types of an object's symbols and signatures, as its compiler laid them out. They come from
// compiling the source again with debug information. Immutable and reference-counted.
#ifndef GP_TOOLCHAIN_TYPES_TYPES_H
#define GP_TOOLCHAIN_TYPES_TYPES_H

#include "toolchain/toolchain.h"
#include "toolchain/types/layout.h"

typedef struct gp_types gp_types;

typedef struct gp_symbol_type {
    const gp_layout *layout; // of a variable, of a function, or of a vtable's class
    gp_shape shape;          // of a variable
    gboolean immutable;      // a variable that is const, and is known to have no mutable part
} gp_symbol_type;

typedef struct gp_named_layout {
    const char *name; // qualified, and the same in every unit
    const gp_layout *layout;
} gp_named_layout;

// Through the cache. Code from nvcc has no source, and gives a result that knows nothing. Unless
// the result is cached, it fails if a header has changed since `object` was compiled.
gp_types *gp_types_of(const gp_toolchain *toolchain, const gp_source *source,
                      const gp_object *object, GError **error);

// The cheap part of that: the shapes of the variables that have names, with no layouts, and with
// no class counted as immutable. It uses the object's precompiled header, which a compile with
// debug information cannot, and compiles nothing if there is no such variable.
gp_types *gp_shapes_of(const gp_toolchain *toolchain, const gp_source *source,
                       const gp_object *object, GError **error);

gp_types *gp_types_ref(gp_types *types);
void gp_types_unref(gp_types *types);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_types, gp_types_unref)

// For a symbol of the object's cubin, defined or not, with or without its suffix. A function's
// first argument is `this`, if it has one. NULL where the compiler cannot be asked: for a static
// that a function in a header or a macro declares, a member function that is only declared, and
// the vtable of a class that is local to a function.
const gp_symbol_type *gp_types_symbol(const gp_types *types, const char *symbol);

// The gp_named_layouts of the classes and enums that an export's, slot's or interface's spelling
// names, also through pointers and references. Incomplete ones are left out. The caller frees the
// array, whose contents belong to `types`.
GArray *gp_types_in_signature(const gp_types *types, const char *spelling);

#endif
