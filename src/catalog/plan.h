// What a manifest, a directory or a lone plugin asks for, before any source is read.
#ifndef GP_CATALOG_PLAN_H
#define GP_CATALOG_PLAN_H

#include "base/change.h"
#include "base/file.h"
#include "base/path.h"

typedef struct gp_directory {
    char *path; // absolute
    plugin_load_options *options;
    gboolean keep_removed;
    gp_location *origin; // as in gp_change
} gp_directory;

typedef struct gp_plan {
    GPtrArray *changes;     // of gp_change, at most one of each kind and name
    GPtrArray *directories; // of gp_directory
    GHashTable *index;
    GHashTable *listed;
    GHashTable *settings;
} gp_plan;

gp_plan *gp_plan_new(void);
void gp_plan_free(gp_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_plan, gp_plan_free)

// The plan for a directory or a lone plugin.
gp_plan *gp_plan_of_path(gp_path_kind kind, const char *path, const plugin_load_options *options,
                         GError **error);

// Takes `change`.
void gp_plan_add(gp_plan *plan, gp_change *change);

// Checks and copies its arguments. The result belongs to the plan.
gp_directory *gp_plan_add_directory(gp_plan *plan, const char *path,
                                    const plugin_load_options *options, GError **error);

// The change of that kind and name, or NULL. LOAD and DISPATCHER count as one kind.
const gp_change *gp_plan_find(const gp_plan *plan, gp_change_kind kind, const char *name);

// Whether an entry names this file, so that its directory leaves it out.
gboolean gp_plan_lists(const gp_plan *plan, const char *path);

// A digest of all that calls for a new load when it changes: some options of the plan's, less their
// variables, and the interfaces that they name.
const gp_digest *gp_plan_settings(gp_plan *plan, const plugin_load_options *options);

gboolean gp_is_load(const gp_change *change);

// The LOAD of a file in `directory`. `text` may be NULL.
gp_change *gp_directory_load(const gp_directory *directory, const char *path, const char *text,
                             GError **error);

#endif
