// One number to and from the bytes of a C++ type. A long double holds any double and any 64-bit
// integer.
#ifndef GP_BASE_SCALAR_H
#define GP_BASE_SCALAR_H

#include <glib.h>

typedef enum gp_scalar_kind {
    GP_BOOLEAN,
    GP_SIGNED,
    GP_UNSIGNED,
    GP_REAL, // a half, a float or a double, by its size
    GP_BFLOAT,
} gp_scalar_kind;

static inline gboolean gp_scalar_is_integer(gp_scalar_kind kind) {
    return kind != GP_REAL && kind != GP_BFLOAT;
}

// Rounds once, to the nearest. FALSE if an integer cannot hold `number` exactly, or if a finite
// number would become infinite.
gboolean gp_scalar_store(gp_scalar_kind kind, size_t size, long double number, void *to);

// `size` is 8 at most.
long double gp_scalar_fetch(gp_scalar_kind kind, size_t size, const void *from);

#endif
