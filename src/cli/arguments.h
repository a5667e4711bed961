// The command line: its one table of options, and what was given.
#ifndef GP_CLI_ARGUMENTS_H
#define GP_CLI_ARGUMENTS_H

#include <glib.h>
#include <gpuplug/runtime.h>

typedef enum cli_exit { CLI_SUCCESS = 0, CLI_FAILURE = 1, CLI_USAGE = 2 } cli_exit;

// Each command takes some of these groups of options.
typedef enum cli_group {
    CLI_LOAD = 1 << 0,
    CLI_ARCH = 1 << 1,
    CLI_DEVICE = 1 << 2,
    CLI_VALUES = 1 << 3,
    CLI_SOCKET = 1 << 4,
    CLI_WATCH = 1 << 5,
    CLI_CLEAR = 1 << 6,
    CLI_JSON = 1 << 7,
    CLI_HELP = 1 << 8,
    CLI_CHECK = 1 << 9,
    CLI_FILES = 1 << 10,
} cli_group;

// The texts are borrowed from argv. An option that was not given is zero or empty.
typedef struct cli_arguments {
    const char *command;
    GPtrArray *words; // what is not an option
    unsigned given;   // the groups of the options that were

    GPtrArray *functions, *defines, *include_paths, *flags, *sources, *inputs, *outputs;
    const char *interface, *standard, *architecture, *device, *values, *socket;
    const char *compiler, *emit, *commands, *state;
    unsigned max_registers, stack, rescan_ms, versions;
    gboolean fast_math, debug, strict, keep_removed, clear, json, help;
} cli_arguments;

typedef enum cli_option_type { CLI_FLAG, CLI_TEXT, CLI_LIST, CLI_COUNT } cli_option_type;

typedef struct cli_option {
    const char *name;
    const char *placeholder; // NULL for a flag
    const char *help;
    size_t offset; // in cli_arguments
    cli_option_type type;
    cli_group group;
    char letter; // 0 if it has no short form
} cli_option;

extern const cli_option cli_options[]; // ends at a NULL name

// Reads the options in `groups` from `argv`, whose first element is the command. It reports a
// mistake and returns FALSE. Either way the caller clears `arguments`.
gboolean cli_arguments_parse(cli_arguments *arguments, unsigned groups, int argc, char **argv);

void cli_arguments_clear(cli_arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_arguments, cli_arguments_clear)

// Splits "NAME=VALUE" or "NAME". The caller frees the name; the value is in `text`, or NULL.
char *cli_split_assignment(const char *text, const char **value);

// Reports bad usage of `command`, which may be NULL, and returns CLI_USAGE.
cli_exit cli_usage_error(const char *command, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
