// Reads the symbols of a cubin, relocatable or linked.
#ifndef GP_TOOLCHAIN_OBJECT_CUBIN_H
#define GP_TOOLCHAIN_OBJECT_CUBIN_H

#include <glib.h>

#define GP_UNKNOWN_STACK G_MAXUINT32

typedef enum gp_symbol_kind {
    GP_SYMBOL_OTHER, // also what the assembler, the linker or the driver keeps for itself
    GP_SYMBOL_FUNCTION,
    GP_SYMBOL_KERNEL,
    GP_SYMBOL_GLOBAL, // a variable in that memory
    GP_SYMBOL_CONSTANT,
    GP_SYMBOL_SHARED,
} gp_symbol_kind;

// Eight bytes of a variable's initialiser that the loader fills with an address. In a packed struct
// they need not be aligned.
typedef struct gp_relocation {
    size_t offset;
    guint target;   // a symbol
    guint64 addend; // known only where the runtime fills it
} gp_relocation;

typedef struct gp_symbol {
    const char *name;
    gp_symbol_kind kind;
    gboolean defined, local, weak, managed;
    size_t size;
    const guint8 *data;    // a variable's initialiser; NULL for zeros
    GArray *relocations;   // of gp_relocation by offset; NULL if none, and in a linked cubin
    GArray *callees;       // of symbol indices, or NULL
    const char *prototype; // the sizes of a function's result and arguments, or NULL
    const char *taken_as;  // the same without its registers, if its address is taken here
    guint32 registers, frame;
    guint32 stack;   // of a linked kernel
    guint arguments; // how many a kernel takes

    // For variables of rewritten code.
    gboolean home;           // it is not in the module
    gboolean runtime_filled; // its relocations are the runtime's to fill, and not the loader's
    size_t alignment;
    size_t data_size; // `data` has only zeros after this many bytes; set for any variable
} gp_symbol;

typedef struct gp_cubin {
    GBytes *bytes; // what the symbols point into
    gp_symbol *symbols;
    guint count;
    size_t constant_bytes;
    GPtrArray *indirect_calls; // the prototype of each, as in `taken_as`
} gp_cubin;

// Loops over a gp_cubin's symbols.
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are declared
#define GP_EACH_SYMBOL(symbol, cubin)                                                              \
    for (const gp_symbol *symbol = (cubin)->symbols; symbol < (cubin)->symbols + (cubin)->count;   \
         symbol++)
// NOLINTEND(bugprone-macro-parentheses)

// Checks every offset, since libelf opens a truncated file without complaint. A relocatable cubin
// is refused if it has a symbol, or a relocation in a variable, of an unknown kind.
gp_cubin *gp_cubin_read(GBytes *bytes, GError **error);
void gp_cubin_free(gp_cubin *cubin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_cubin, gp_cubin_free)

// The driver supplies printf(), malloc() and launches from the device, and may set up their buffers
// only at the first launch that needs them. The cubin must have no other undefined functions.
gboolean gp_calls_the_driver(const gp_cubin *cubin);

// Opens any ELF file for elf_end(), or gives NULL. `bytes` must outlive it.
struct Elf *gp_elf_open(GBytes *bytes);

#endif
