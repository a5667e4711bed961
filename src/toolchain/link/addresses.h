// What every address in a link stands for, under keys that are the same in each generation. The
// device turns a key into a home or a function's number, and fills the words that the code reads.
#ifndef GP_TOOLCHAIN_LINK_ADDRESSES_H
#define GP_TOOLCHAIN_LINK_ADDRESSES_H

#include "toolchain/link/link.h"

// Eight bytes of a module that only the loader can fill, and that are read back after a load.
typedef struct gp_loaded_word {
    const char *symbol; // as it is linked
    size_t offset;
    guint part;
    gboolean code; // it holds a function's address, or 0
} gp_loaded_word;

typedef enum gp_target_kind {
    GP_TARGET_STORAGE,
    GP_TARGET_FUNCTION,
    GP_TARGET_LOADED_WORD,
} gp_target_kind;

// Eight bytes at `offset` that are to hold an address.
typedef struct gp_pointer {
    size_t offset;
    gp_target_kind kind;
    guint index; // in the array for that kind
    guint64 addend;
} gp_pointer;

// Two things with one key are the same unless both have a `type`, and those differ.
typedef struct gp_identity {
    const char *key;
    const char *type; // a digest, or NULL if it is unknown
} gp_identity;

// A variable, a vtable or a literal.
typedef struct gp_storage {
    gp_identity home;            // with no key if it is in the module
    const gp_symbol *definition; // under the name by which it is linked
    guint part;
    gboolean programs; // a variable of a program, whose own module may have it
    GArray *pointers;  // of gp_pointer, by offset: those in its initialiser
} gp_storage;

// A function whose address is taken. Each entry of a vtable counts as one, so that an object's
// calls end with its class, even if the functions remain.
typedef struct gp_function {
    gp_identity identity;
    const char *name; // in C++
    guint part;       // that defines it
    gboolean in_vtable;
    guint word; // the loaded word with its address
} gp_function;

// The words through which one object's code reaches variables and functions.
typedef struct gp_word_array {
    const char *symbol;
    guint part;
    GArray *pointers; // of gp_pointer
} gp_word_array;

typedef struct gp_addresses {
    GArray *loaded_words, *storage, *functions, *word_arrays;
    // Some of the users' code is plain, so a function pointer has to be a real address.
    gboolean plain_code;
    gboolean looks_up_functions; // as some object does
    GHashTable *by_variable, *by_export;
    GStringChunk *strings;
} gp_addresses;

// The result points into the parts and into `merged`, which is as for gp_link(). The parts must
// have passed that function's checks.
gp_addresses *gp_addresses_new(const GArray *parts, const gp_object *merged, GError **error);
void gp_addresses_free(gp_addresses *addresses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_addresses, gp_addresses_free)

// The index of the storage of a variable of a part's object.
guint gp_addresses_of_variable(const gp_addresses *addresses, const gp_variable *variable);

// The loaded word with the function of an export of gp_part_form(). Its loop is in the next.
guint gp_addresses_of_export(const gp_addresses *addresses, const gp_export *export);

// The gp_functions that `addresses` has and `other` lacks.
GPtrArray *gp_addresses_find_lost(const gp_addresses *addresses, const gp_addresses *other);

#endif
