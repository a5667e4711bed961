// What the rewrite of PTX has taken out of a cubin: see ptx/rewrite.h.
#ifndef GP_TOOLCHAIN_OBJECT_REWRITTEN_H
#define GP_TOOLCHAIN_OBJECT_REWRITTEN_H

#include "toolchain/object/cubin.h"

typedef struct gp_rewritten {
    char *words_symbol, *addresses_symbol;
    GArray *words, *addresses; // the index of the symbol behind each element of those arrays
    gboolean constant_words;   // the words take room in constant memory
    GVariant *description;     // which the symbols' names point into
    GPtrArray *initialisers;
} gp_rewritten;

// Puts the described variables back among the cubin's symbols, so that the rest of the library sees
// rewritten and plain code alike. The result must outlive any use of the cubin, and `description`
// must be a message's field, whose texts never move.
gp_rewritten *gp_rewritten_apply(GVariant *description, gp_cubin *cubin, GError **error);
void gp_rewritten_free(gp_rewritten *rewritten);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_rewritten, gp_rewritten_free)

#endif
