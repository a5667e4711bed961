// Public structs that begin with their size, and the defaults of plugin_limits.
#ifndef GP_BASE_SIZED_H
#define GP_BASE_SIZED_H

#include <glib.h>
#include <gpuplug/runtime.h>

// Copies a caller's struct, which may be NULL, shorter or longer, into ours of `size` bytes. What
// it lacks is zero. A longer one is refused if it sets anything that this release does not know.
// Callers need not zero padding, so a new field must start at or after the old struct's size.
gboolean gp_sized_read(void *ours, size_t size, const void *theirs, const char *what,
                       GError **error);

// The same for limits, with each zero replaced by its default.
gboolean gp_limits_read(plugin_limits *ours, const plugin_limits *theirs, GError **error);

#endif
