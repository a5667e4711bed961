// Reads the symbols of a cubin, relocatable or linked.
#ifndef GP_TOOLCHAIN_CUBIN_H
#define GP_TOOLCHAIN_CUBIN_H

#include <glib.h>

#define GP_UNKNOWN_STACK G_MAXUINT32

typedef enum gp_symbol_kind {
    GP_SYMBOL_OTHER,
    GP_SYMBOL_FUNCTION,
    GP_SYMBOL_KERNEL,
    GP_SYMBOL_GLOBAL, // a variable in that memory
    GP_SYMBOL_CONSTANT,
    GP_SYMBOL_SHARED,
} gp_symbol_kind;

// A word of a variable's initialiser that the loader fills with an address.
typedef struct gp_relocation {
    size_t offset;
    guint target; // a symbol
} gp_relocation;

typedef struct gp_symbol {
    const char *name;
    gp_symbol_kind kind;
    gboolean defined, local, weak, managed;
    size_t size;
    const guint8 *data;    // a variable's initialiser; NULL for zeros
    GArray *relocations;   // of gp_relocation by offset, or NULL
    GArray *callees;       // of symbol indices, or NULL
    const char *prototype; // the sizes of a function's result and arguments, or NULL
    guint32 registers, frame;
    guint32 stack;   // of a linked kernel
    guint arguments; // how many a kernel takes
} gp_symbol;

typedef struct gp_cubin {
    GBytes *bytes; // what the symbols point into
    gp_symbol *symbols;
    guint count;
    size_t constant_bytes;
} gp_cubin;

// Checks every offset, since libelf opens a truncated file without complaint.
gp_cubin *gp_cubin_read(GBytes *bytes, GError **error);
void gp_cubin_free(gp_cubin *cubin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_cubin, gp_cubin_free)

#endif
