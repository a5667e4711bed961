// The commands. Each reports its own failures, and returns the process's exit status.
#ifndef GP_CLI_COMMANDS_H
#define GP_CLI_COMMANDS_H

#include "cli/arguments.h"

typedef struct cli_command {
    const char *name;
    cli_exit (*run)(const cli_arguments *arguments);
    unsigned groups; // of cli_group
    const char *synopsis;
    const char *summary;
    const char *details;
    const char *examples;
} cli_command;

extern const cli_command cli_run, cli_check, cli_serve, cli_ctl, cli_init, cli_info, cli_cache;

#define CLI_PATH_HELP "A PATH is a .cu file, a directory of them, or a manifest (.yaml or .yml).\n"
#define CLI_PROGRAM_HELP                                                                           \
    "It may also be a program or a library built with nvcc -rdc=true, whose device\n"              \
    "code the plugins can then use.\n"

// These print on standard output. `commands` ends at NULL.
void cli_help_overview(const cli_command *const *commands);
void cli_help(const cli_command *command);

#endif
