// A loaded unit's code and compiler arguments, for its author.
#ifndef GP_LIVE_CODE_H
#define GP_LIVE_CODE_H

#include <glib.h>
#include <gpuplug/inspect.h>

// As plugin_inspect_code().
plugin_code *gp_describe_code(plugin_runtime *runtime, const char *name, gboolean with_ptx,
                              GError **error);

#endif
