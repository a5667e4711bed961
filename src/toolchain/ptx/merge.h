// Joins the PTX of a plugin's files into one module, as a linker would, so that the plugin can be
// isolated and rewritten as a whole.
#ifndef GP_TOOLCHAIN_PTX_MERGE_H
#define GP_TOOLCHAIN_PTX_MERGE_H

#include <glib.h>
#include <gpuplug/common.h>

// `files` are {label, PTX}, and end at a NULL label. The first gives the target. Of debug
// information only the lines are kept. It fails if two files define one name, or if one declares a
// name with other sizes than another does.
char *gp_ptx_merge(const plugin_pair *files, GError **error);

#endif
