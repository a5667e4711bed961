// One compiled source, with all that the rest of the library needs to know about it. Immutable and
// reference-counted.
#ifndef GP_TOOLCHAIN_OBJECT_OBJECT_H
#define GP_TOOLCHAIN_OBJECT_OBJECT_H

#include "base/containers.h"
#include "toolchain/object/rewritten.h"
#include "toolchain/source/source.h"

// What a variable or a parameter is made of.
typedef struct gp_shape {
    size_t size;
    size_t count;
    const char *element; // as device.cuh spells it; NULL if unknown
} gp_shape;

typedef struct gp_field {
    const char *name;
    size_t offset;
    gp_shape shape;
} gp_field;

typedef struct gp_parameters {
    const char *type;
    GArray *fields; // of gp_field
    GBytes *defaults;
} gp_parameters;

typedef struct gp_export {
    const char *name;
    const char *interface;   // with its layouts
    const char *record;      // the symbol whose first two words point at the function and its loop
    const gp_symbol *kernel; // if it is one
    const char *prototype;   // as in gp_symbol's `taken_as`, with its parameters' pointer; or NULL
    const char *kinds;       // a GPUPLUG_KIND for each argument and the result; NULL in older code
    guint64 loop_type;
    const gp_parameters *parameters; // or NULL
    unsigned registers, stack, spills;
    gboolean recursive;
} gp_export;

typedef struct gp_variable {
    const char *name; // unique in the object
    const char *symbol;
    const gp_symbol *definition; // that symbol
    gp_shape shape;
    const guint8 *initial; // NULL for zeros
    GArray *pointers;      // of gp_relocation, or NULL
    gboolean keep, managed;
    gboolean nameable; // not a function's static, or the compiler's own
} gp_variable;

typedef struct gp_kernel_name {
    const char *name; // "step<double>"
    const char *full; // "step<double>(double*)"
    const gp_symbol *symbol;
} gp_kernel_name;

// A PLUGIN_SLOT with its record; or, without, an interface that the code names or calls.
typedef struct gp_declaration {
    const char *name; // "" for an interface that has none
    const char *interface;
    const char *record;
} gp_declaration;

typedef struct gp_object {
    GVariant *entry; // as the worker or the cache gave it
    gp_cubin *cubin;
    gp_rewritten *rewritten; // NULL for plain code; `why_plain` may then be set
    GArray *inputs;          // of gp_input

    // The entry's fields that a commit or a report needs of every object, looked up once.
    const char *warnings;
    const char *why_plain;
    guint compiler;              // a gp_compiler
    const char *compiler_reason; // NULL for code that came compiled
    gboolean as_given;

    GArray *exports;       // of gp_export, by name
    GArray *variables;     // of gp_variable
    GArray *kernels;       // of gp_kernel_name
    GArray *slots;         // of gp_declaration
    GArray *interfaces;    // of gp_declaration
    GPtrArray *parameters; // of gp_parameters
    size_t shared_bytes;
    gboolean recursive;
    gboolean looks_up_functions; // it may read the table from functions' numbers to addresses
    unsigned frames;             // the sum of its functions' frames
    GStringChunk *strings;
} gp_object;

// Describes the relocatable cubin in an entry's "output". `kernels` are the expressions that its
// "lowered" names stand for, or NULL. An error names no file or line.
gp_object *gp_object_new(GVariant *entry, const char *const *kernels, GError **error);
gp_object *gp_object_ref(gp_object *object);
void gp_object_unref(gp_object *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_object, gp_object_unref)

// Whether the compiler made the variable for a literal or an initialiser, so nothing writes to it.
gboolean gp_is_literal(const gp_symbol *symbol);
gboolean gp_is_vtable(const gp_symbol *symbol);

static inline const gp_export *gp_object_export(const gp_object *object, const char *name) {
    GP_EACH(const gp_export, candidate, object->exports) {
        if (g_str_equal(candidate->name, name))
            return candidate;
    }
    return NULL;
}

static inline gboolean gp_object_declares_slot(const gp_object *object, const char *name) {
    GP_EACH(const gp_declaration, declared, object->slots) {
        if (g_str_equal(declared->name, name))
            return TRUE;
    }
    return FALSE;
}

// Whether it declares a variable of this C++ name, and does not define it.
gboolean gp_object_imports_variable(const gp_object *object, const char *name);

const gp_variable *gp_object_variable(const gp_object *object, const char *name);

// As gp_source_locate(), but a symbol that a plugin of several files imports is placed in the first
// that uses it. The file name belongs to `source` or to `object`.
gp_location gp_locate_symbol(const gp_source *source, const gp_object *object, const char *symbol);

#endif
