// All that it takes to compile one version of a unit again, whatever has become of its files.
#ifndef GP_MODEL_ARCHIVE_H
#define GP_MODEL_ARCHIVE_H

#include "toolchain/source/source.h"

// A header, or a further file of a plugin.
typedef struct gp_archived_file {
    char *path;
    gp_digest digest;
    GBytes *contents; // NULL if the file changed before it could be copied
} gp_archived_file;

// Reference-counted, and immutable once it is filled in.
typedef struct gp_archive {
    char *name;
    char *path; // NULL for source in memory
    char *directory;
    gboolean dispatcher;
    gboolean compiled; // `contents` are not source
    GBytes *contents;
    gp_digest hash; // of the unit
    plugin_load_options *options;
    GPtrArray *interfaces; // of gp_interface
    GArray *files;         // of gp_archived_file
} gp_archive;

gp_archive *gp_archive_new(void);
gp_archive *gp_archive_ref(gp_archive *archive);
void gp_archive_unref(gp_archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_archive, gp_archive_unref)

// For a source that has just been compiled. It shares the unchanged files of `before`, which may be
// NULL.
gp_archive *gp_archive_of(const gp_source *source, const GArray *inputs, gp_digest hash,
                          const gp_archive *before, size_t size_limit);

// The path of a file that has no contents, or NULL.
const char *gp_archive_gap(const gp_archive *archive);

// The path of a header, a further file or compiled code that is now different on disk, or NULL.
const char *gp_archive_changed_file(const gp_archive *archive, size_t size_limit);

// The file at that path, or NULL.
const gp_archived_file *gp_archive_file(const gp_archive *archive, const char *path);

// Whether a compile's input is one to keep. The system's headers belong to the toolchain, which may
// be another one next time.
gboolean gp_is_archived(const gp_input *input);

#endif
