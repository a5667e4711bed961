// The files that `gpuplug check` writes for a plugin's author.
#ifndef GP_CLI_CODE_H
#define GP_CLI_CODE_H

#include "cli/arguments.h"
#include "control/reply.h"

// Does what --emit and --compile-commands ask, for all in `report` that has loaded.
gboolean cli_write_code(const cli_arguments *arguments, plugin_runtime *runtime,
                        const plugin_report *report, json_t **failure);

#endif
