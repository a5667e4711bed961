// Which of a directory's files are plugins.
#ifndef GP_CATALOG_LISTING_H
#define GP_CATALOG_LISTING_H

#include <glib.h>

// Whether a directory loads a file of this name, which rules out editors' swap and backup files.
gboolean gp_is_plugin_name(const char *name);

// The paths in a directory that have such names, in order, without code that was compiled from a
// source among them.
GPtrArray *gp_list_plugins(const char *directory, GError **error);

#endif
