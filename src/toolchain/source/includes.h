// The user's headers that a source may include, found without a preprocessor: so also those under a
// condition that is false.
#ifndef GP_TOOLCHAIN_SOURCE_INCLUDES_H
#define GP_TOOLCHAIN_SOURCE_INCLUDES_H

#include "toolchain/source/source.h"

typedef struct gp_text {
    char *path; // for the source itself, its label
    char *text;
    GArray *tokens;
} gp_text;

typedef struct gp_includes {
    const gp_source *source;
    size_t size_limit;
    GPtrArray *directories; // in which a header is looked for, after the including file's
    // A header is also read from each of these that has it, whichever the compiler would take.
    GPtrArray *further_directories;
    guint followed;      // how many of `texts` have had their own includes looked for
    GPtrArray *texts;    // of gp_text: the source, and then its headers
    GHashTable *by_path; // those, and NULL for each path that has no header
    GArray *inputs;      // of gp_input, for all in `by_path`
} gp_includes;

gp_includes *gp_includes_read(const gp_source *source, size_t size_limit);

// The same with `further_directories`, and with the `preincluded` headers, each of which counts as
// a quoted include in the source. Both lists end at NULL, and may be NULL.
gp_includes *gp_includes_read_with(const gp_source *source, size_t size_limit,
                                   const char *const *further_directories,
                                   const char *const *preincluded);

void gp_includes_free(gp_includes *includes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_includes, gp_includes_free)

// The user's header that `included`, from gp_included_by(), names in the file `from`; or NULL.
const gp_text *gp_includes_find(gp_includes *includes, const gp_text *from, const char *included);

// The header at an absolute path, or NULL.
const gp_text *gp_includes_add(gp_includes *includes, const char *path);

// Looks for the includes of the headers that were added since the last call.
void gp_includes_follow(gp_includes *includes);

// Whether a header belongs to the host's compiler, to the system, or to one of `toolkit`'s
// directories, which end at NULL. `toolkit` may be NULL.
gboolean gp_is_system_header(const char *path, const char *const *toolkit);

#endif
