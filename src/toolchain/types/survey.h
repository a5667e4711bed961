// One pass over the types of an object's symbols and signatures. It completes their layouts with
// the answers that a compile gave, and adds a probe for each answer that is still missing.
#ifndef GP_TOOLCHAIN_TYPES_SURVEY_H
#define GP_TOOLCHAIN_TYPES_SURVEY_H

#include "toolchain/types/debug_info.h"
#include "toolchain/types/probes.h"
#include "toolchain/types/types.h"

typedef struct gp_survey {
    gp_probes *probes;
    gp_debug_info *info; // from a compile with those probes; NULL before the first
    GHashTable *symbols; // gets the object's symbols, without their suffix, and gp_symbol_types
    GHashTable *named;   // gets the canonical names of the signatures' types, and their layouts
} gp_survey;

// Both tables own their keys, and `symbols` its values too.
void gp_survey_run(const gp_survey *survey, const gp_object *object);

// Whether the symbol is a function or a variable that another unit of the user's must define.
gboolean gp_is_imported(const gp_symbol *symbol);

// Whether it is a function of the user's that other code could import. That may be a template's.
gboolean gp_is_offered(const gp_symbol *symbol);

#endif
