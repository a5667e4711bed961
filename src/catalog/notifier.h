// Says when to look at the files again: inotify and a timer behind one descriptor.
#ifndef GP_CATALOG_NOTIFIER_H
#define GP_CATALOG_NOTIFIER_H

#include <glib.h>

typedef struct gp_notifier gp_notifier;

// What notifications have told of one file.
typedef enum gp_activity {
    GP_ACTIVITY_NONE,
    GP_ACTIVITY_WRITTEN, // since the last scan
    GP_ACTIVITY_WRITING, // it is still open
} gp_activity;

// `rescan_ms` is as in plugin_runtime_options.
gp_notifier *gp_notifier_new(unsigned rescan_ms, GError **error);
void gp_notifier_free(gp_notifier *notifier);

// As gp_catalog_fd() and gp_catalog_due().
int gp_notifier_fd(const gp_notifier *notifier);
gboolean gp_notifier_due(gp_notifier *notifier);

// Makes a scan due after `delay` microseconds at the latest, or once writers have then gone quiet.
void gp_notifier_wake(gp_notifier *notifier, gint64 delay);

// Starts a scan, which says anew what to follow. TRUE if only the clock called for it, so that
// nothing is known of writers.
gboolean gp_notifier_begin(gp_notifier *notifier);

// Follows an absolute path, which need not exist, and every directory and symbolic link on the way.
// Call it before looking at the file. `link` says whether the last part may be a link.
gp_activity gp_notifier_follow(gp_notifier *notifier, const char *path, gboolean link);

// Follows the plugin files in a directory, including those to come.
void gp_notifier_follow_plugins(gp_notifier *notifier, const char *directory);

// Ends a scan. FALSE if files changed during it, in which case another will be due.
gboolean gp_notifier_end(gp_notifier *notifier);

#endif
