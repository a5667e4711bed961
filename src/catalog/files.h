// The contents of the files that a catalog follows, read again only when they may have changed.
#ifndef GP_CATALOG_FILES_H
#define GP_CATALOG_FILES_H

#include "base/file.h"
#include "catalog/notifier.h"

typedef struct gp_files gp_files;

typedef struct gp_file {
    gboolean busy;      // a writer is not done with it, so the other fields are out of date
    gboolean exists;    // through any symbolic links
    char *text;         // for a file that could be read, as from gp_read_input()
    GPtrArray *plugins; // for a directory that could be read: as from gp_list_plugins()
    GError *error;      // if there is neither
    gp_digest version;  // never empty; the digest of `text` if there is one
} gp_file;

// Borrows `notifier`.
gp_files *gp_files_new(gp_notifier *notifier);
void gp_files_free(gp_files *files);

// A scan looks at each file once, and what it does not look at is forgotten. The end returns FALSE
// if files changed meanwhile, so that what it saw may never have been on disk together.
void gp_files_begin(gp_files *files);
gboolean gp_files_end(gp_files *files);

// Follows `path`. The result lasts until the next scan.
const gp_file *gp_files_look(gp_files *files, const char *path, size_t limit);

// In rising order of precedence.
typedef enum gp_freshness { GP_INPUTS_SAME, GP_INPUTS_CHANGED, GP_INPUTS_BUSY } gp_freshness;

// Looks at each of `inputs`, which may be NULL. A digest there may also be a file's `version`.
// A file that the system refuses to read counts as the same until it can be read.
gp_freshness gp_files_compare(gp_files *files, const GArray *inputs, size_t limit);

#endif
