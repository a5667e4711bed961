// From PATHs and options to a runtime that holds them.
#ifndef GP_CLI_LOADING_H
#define GP_CLI_LOADING_H

#include "cli/arguments.h"
#include "control/reply.h"

// What --function asks `path`, one of `count` `paths`, to export: each NAME if it is the only
// source file among them, and each STEM/NAME that has its stem. The caller frees the list, which
// ends at a NULL name and borrows its texts; it is NULL if there is nothing.
plugin_pair *cli_exports(const cli_arguments *arguments, const char *const *paths, size_t count,
                         const char *path);

// Creates a runtime and loads the PATHs: as one transaction, or by plugin_watch() if `watch`.
// Programs among them go first, in a commit of their own, as when they run. `options` gives the
// callback, and the device and architecture where the command line does not. Each --function is
// there afterwards. Otherwise it returns CLI_USAGE, which it has reported, or CLI_FAILURE with
// `failure`. The caller destroys `runtime` in any case.
cli_exit cli_start(const cli_arguments *arguments, plugin_runtime_options options, gboolean watch,
                   plugin_runtime **runtime, json_t **failure);

#endif
