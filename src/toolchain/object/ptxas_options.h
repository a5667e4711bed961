// Filters the ptxas command line that nvcc stores with PTX. It comes from a user's file, so only
// known options pass, and none of them names a file.
#ifndef GP_TOOLCHAIN_OBJECT_PTXAS_OPTIONS_H
#define GP_TOOLCHAIN_OBJECT_PTXAS_OPTIONS_H

#include <glib.h>

// The options that affect the code, in order, each as one string: "--name" or "--name=value", with
// its long name. Fails with PLUGIN_ERROR_NOT_FOUND, as gp_find_ptx() does, if an option is unknown
// or if --compile-only is missing. That one is not in the result.
GPtrArray *gp_read_ptxas_options(const char *command_line, GError **error);

#endif
