// A type as two pieces of code must agree on it. Layouts form a graph, which may have cycles, and
// belong to the gp_types that gave them. Typedefs and qualifiers are not part of it.
#ifndef GP_TOOLCHAIN_TYPES_LAYOUT_H
#define GP_TOOLCHAIN_TYPES_LAYOUT_H

#include "base/digest.h"

#define GP_UNKNOWN_SLOT G_MAXUINT

typedef enum gp_layout_kind {
    GP_LAYOUT_SCALAR, // a number, or void
    GP_LAYOUT_ENUM,
    GP_LAYOUT_POINTER,
    GP_LAYOUT_REFERENCE,
    GP_LAYOUT_ARRAY,
    GP_LAYOUT_CLASS, // also a struct or a union
    GP_LAYOUT_FUNCTION,
} gp_layout_kind;

typedef struct gp_layout gp_layout;

// A data member, a base, or a function's argument.
typedef struct gp_member {
    const char *name; // "" if it has none; a base's qualified name
    gp_layout *type;
    size_t offset;
    unsigned first_bit, bits; // of a bit-field, counted from `offset`
    gboolean base;
} gp_member;

typedef struct gp_virtual {
    unsigned slot;          // in the vtable of the class that declares it, or GP_UNKNOWN_SLOT
    const char *signature;  // "float area(int) const"
    gp_layout *type;        // without `this`; NULL if unknown
    const char *expression; // for that type, in a probe
} gp_virtual;

typedef struct gp_enumerator {
    const char *name;
    gint64 value;
} gp_enumerator;

struct gp_layout {
    gp_layout_kind kind;
    const char *name;     // of a scalar, an enum or a class
    const char *instance; // a template's full name, since `name` has typedefs; NULL if unknown
    const char *file;     // where a class is defined: a path, a source's name, or NULL
    unsigned line;
    gboolean unnamed;       // `name` is a typedef's or the compiler's, and is not compared
    gboolean subobject;     // a class as a base, without its virtual bases and its last padding
    gboolean dynamic;       // a class with a pointer to a vtable
    size_t size;            // 0 for an incomplete class; an array's count, or 0 if it has none
    gp_layout *target;      // what is pointed to, an array's element, or a function's result
    const char *underlying; // of an enum; NULL if unknown
    GArray *members;        // of gp_member
    GArray *enumerators;    // of gp_enumerator, for an enum; otherwise NULL
    GArray *virtuals;       // of gp_virtual, by slot; NULL if unknown
};

gp_layout *gp_layout_new(gp_layout_kind kind);
void gp_layout_free(gp_layout *layout);

// Whether code that was compiled for one can use a value of the other. What either leaves
// incomplete or unknown agrees with anything, so this is not transitive. If they differ,
// `difference`, which may be NULL, gets "member 2 of Neuron is 'float u' at offset 4 in A, but
// 'float v' at offset 4 in B".
gboolean gp_layout_agrees(const gp_layout *a, const char *a_name, const gp_layout *b,
                          const char *b_name, char **difference);

// Covers all that the layout leads to, and nothing else about its unit. Layouts with one digest
// agree. Those with two may agree as well, if one knows less than the other or a typedef that names
// a struct was renamed.
gp_digest gp_layout_digest(const gp_layout *layout);

// The same for a type's identity across edits, which may add enumerators.
gp_digest gp_layout_digest_without_enumerators(const gp_layout *layout);

// The type, for a message: "Neuron *[4]".
char *gp_layout_spell(const gp_layout *layout);

// A compiler's spelling of a type without the unit's own scopes, and with `long` for `long long`.
char *gp_canonical_type_name(const char *spelling);

#endif
