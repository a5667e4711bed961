// The one description of each option. It serves the C structs, the cache key and the manifest, and
// through the manifest the command line and the socket.
#ifndef GP_BASE_OPTIONS_H
#define GP_BASE_OPTIONS_H

#include "base/words.h"

#include <gpuplug/load.h>

// The lowest cap that the assembler takes.
enum { GP_FEWEST_REGISTERS = 24 };

typedef enum gp_option_type {
    GP_OPTION_TEXT,   // const char *
    GP_OPTION_PATH,   // const char *, made absolute
    GP_OPTION_FLAG,   // bool
    GP_OPTION_NUMBER, // unsigned: 0, or from `least` to `most`
    GP_OPTION_TEXTS,  // const char *const *
    GP_OPTION_PATHS,  // const char *const *, made absolute
    GP_OPTION_PAIRS,  // const plugin_pair *
    GP_OPTION_CHECKS, // const plugin_check *
} gp_option_type;

typedef enum gp_option_effect {
    GP_OPTION_CODE = 1,    // changes the compiled code, so it enters the cache key
    GP_OPTION_PLACE = 2,   // the same, but it is a path, which content hashes leave out
    GP_OPTION_SETTING = 4, // changes how the code is loaded
    GP_OPTION_VALUE = 8,   // changes only what a variable holds
    GP_OPTION_ANY = 15,
} gp_option_effect;

typedef struct gp_option {
    const char *key;
    size_t offset;
    gp_word_check check;       // for a text, each of a list, or the name of each pair
    gp_word_check check_value; // for the value of each pair that has one; NULL for any text
    gp_option_type type;
    gp_option_effect effect;
    unsigned least, most;
} gp_option;

typedef struct gp_option_table {
    const char *name; // of the C struct
    size_t size;
    const gp_option *options; // ends at a NULL key
} gp_option_table;

extern const gp_option_table gp_load_options;      // plugin_load_options
extern const gp_option_table gp_interface_options; // plugin_interface_options
extern const gp_option gp_check_options[];         // plugin_check's fields, which are all texts

// Checks a caller's struct, which may be NULL or of another release's size, and returns a deep copy
// of this release's. Paths become absolute, from `directory` or, for NULL, the working directory.
void *gp_options_copy(const gp_option_table *table, const void *options, const char *directory,
                      GError **error);

// Frees a copy, or any struct whose texts and lists all come from g_malloc(). Accepts NULL.
void gp_options_free(const gp_option_table *table, void *options);

// Adds the options that have one of `effects` to a checksum.
void gp_options_hash(const gp_option_table *table, const void *options, unsigned effects,
                     GChecksum *checksum);

// Whether two copies agree in the options that have one of `effects`.
gboolean gp_options_equal(const gp_option_table *table, const void *a, const void *b,
                          unsigned effects);

// Whether a check has the fields that it needs.
gboolean gp_check_complete(const plugin_check *check, GError **error);
gboolean gp_is_check(const plugin_check *check);

// The first pair of that name, or NULL. Accepts a NULL list.
const plugin_pair *gp_pairs_find(const plugin_pair *pairs, const char *name);

plugin_pair *gp_pairs_copy(const plugin_pair *pairs); // NULL stays NULL
void gp_pairs_free(plugin_pair *pairs);

#endif
