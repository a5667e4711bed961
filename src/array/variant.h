// All that is compiled into one kernel for arrays. runtime_kernels/arrays has the kernels' bodies.
#ifndef GP_ARRAY_VARIANT_H
#define GP_ARRAY_VARIANT_H

#include "array/signature.h"

#include <arrays/launch.h>

typedef enum gp_array_method {
    GP_MAP_IN_ORDER,
    GP_MAP_IN_TILES,
    GP_REDUCE_ALONG,
    GP_REDUCE_ACROSS,
} gp_array_method;

// Everything about it but its interfaces. It is all bytes, so that it can be compared as such.
typedef struct gp_array_form {
    guint8 method; // a gp_array_method
    guint8 wide;   // positions and offsets take 64 bits
    guint8 update;
    guint8 width, packets;
    guint8 kept_rank, reduced_rank;
    guint8 operands;
    guint8 access[GP_MOST_OPERANDS]; // of gp_array_access
} gp_array_form;

typedef struct gp_array_variant {
    const gp_array_signature *function, *transform; // the second may be NULL
    gp_array_form form;
} gp_array_variant;

guint gp_array_variant_hash(const void *variant);
gboolean gp_array_variant_equal(const void *a, const void *b);

// What an operand is, numbered as in gp_array_call.
const gp_array_argument *gp_array_variant_operand(const gp_array_variant *variant, guint number);

// How many words an operand has among the kernel's parameters, and how many bytes of a tile.
guint gp_array_cell_words(const gp_array_variant *variant, guint number);
guint gp_array_tile_bytes(const gp_array_variant *variant, guint number);

// The same for a reduction's initial value; none for a map.
guint gp_array_initial_words(const gp_array_variant *variant);

// Of a block.
unsigned gp_array_variant_threads(const gp_array_variant *variant);
unsigned gp_array_variant_shared_bytes(const gp_array_variant *variant);

#endif
