// Takes the addresses out of a module's code, so that they need not move when the code does.
//
// A variable in global memory leaves the module for a *home* that the runtime allocates, and a
// function's address becomes a number. The code reads both from an array of *words*, which is
// filled when the module is loaded; the result therefore depends on no address, and can be cached.
// A second array has the loader write the real *addresses* that the runtime needs: the functions',
// and those of what stays in the module but is named in an initialiser.
#ifndef GP_TOOLCHAIN_PTX_REWRITE_H
#define GP_TOOLCHAIN_PTX_REWRITE_H

#include <glib.h>

// The arrays' symbols are these, with the suffix.
#define GP_WORDS_SYMBOL "gpuplug_words"
#define GP_ADDRESSES_SYMBOL "gpuplug_addresses"

typedef enum gp_rewrite {
    GP_REWRITE_CONSTANT_WORDS, // the fastest: a word costs no instruction and no register
    GP_REWRITE_GLOBAL_WORDS,   // for when constant memory is used up
    GP_REWRITE_NOTHING,
} gp_rewrite;

// The description of rewritten code: the suffix, the variables, and the symbols behind the words
// and the addresses. A variable is its symbol, flags, size, alignment, first bytes and pointers; a
// pointer is its offset, target and addend. Those listed are the ones with a home, and the
// __constant__ ones whose pointers are left for the runtime to write.
#define GP_REWRITE_VARIABLE_TYPE "(suttaya(tst))"
#define GP_REWRITE_TYPE "(sa" GP_REWRITE_VARIABLE_TYPE "asas)"

typedef enum gp_rewrite_flags {
    GP_REWRITTEN_HOME = 1,
    GP_REWRITTEN_DEFINED = 2,
    GP_REWRITTEN_LOCAL = 4,
    GP_REWRITTEN_WEAK = 8,
    GP_REWRITTEN_MANAGED = 16,
} gp_rewrite_flags;

typedef struct gp_rewrite_options {
    const char *suffix;
    gp_rewrite how;
    // The C++ names of functions that get addresses whether or not the code takes them; or NULL.
    const char *const *held_functions;
    // __constant__ variables get homes too, and are read as global memory. That lets code use the
    // constants of another module.
    gboolean constants_in_homes;
} gp_rewrite_options;

// Returns the new PTX and stores its description, or fails with PLUGIN_ERROR_UNSUPPORTED if
// anything that it would have to change has a form that it does not know.
char *gp_ptx_rewrite(const char *ptx, const gp_rewrite_options *options, GVariant **description,
                     GError **error);

#endif
