// The source that exports the functions of compiled code.
#ifndef GP_TOOLCHAIN_SOURCE_DECLARATIONS_H
#define GP_TOOLCHAIN_SOURCE_DECLARATIONS_H

#include "toolchain/source/source.h"

// Declares each function that `plugin` is to export, with its interface's type, and with the
// linkage that it has in one of `files`, which are {label, PTX}. Code that has PLUGIN_EXPORTs of
// its own exports no function by default. Fails with PLUGIN_ERROR_NOT_FOUND if a function is not
// there.
char *gp_declare_exports(const gp_source *plugin, const plugin_pair *files, GError **error);

// Whether the PTX has the record of a PLUGIN_EXPORT.
gboolean gp_ptx_has_exports(const char *ptx);

#endif
