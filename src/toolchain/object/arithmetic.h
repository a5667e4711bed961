// The floating-point options that code was compiled with. An LTO link ignores those of its inputs,
// and takes one setting for all of them.
#ifndef GP_TOOLCHAIN_OBJECT_ARITHMETIC_H
#define GP_TOOLCHAIN_OBJECT_ARITHMETIC_H

#include "toolchain/source/source.h"

// Departures from the compiler's defaults. They share a word with gp_link_flags.
typedef enum gp_arithmetic {
    GP_ARITHMETIC_FLUSH_TO_ZERO = 1 << 8,
    GP_ARITHMETIC_NO_FMA = 1 << 9,
    GP_ARITHMETIC_FAST_DIVISION = 1 << 10,
    GP_ARITHMETIC_FAST_SQRT = 1 << 11,
    GP_ARITHMETIC_MIXED = 1 << 12, // one file whose parts disagree
} gp_arithmetic;

// What nvcc recorded beside the LTO-IR in an object or a fatbin. Anything else, a bare .ltoir file
// too, has no such record, and goes by its `fast_math` option.
unsigned gp_arithmetic_of(const gp_source *source);

// Whether the source is an object or a fatbin with LTO-IR.
gboolean gp_records_arithmetic(const gp_source *source);

// Why the two cannot be in one LTO link, or NULL if they can.
char *gp_arithmetic_conflict(const gp_source *a, const gp_source *b);

void gp_arithmetic_add_link_options(unsigned arithmetic, GPtrArray *options);

#endif
