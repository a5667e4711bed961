#include "cli/commands.h"
#include "cli/log.h"

#include <gpuplug/system.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const cli_command *const commands[] = {&cli_run,  &cli_check, &cli_serve, &cli_ctl,
                                              &cli_init, &cli_info,  &cli_cache, NULL};

// Reports a `name` that is NULL or unknown.
static const cli_command *find_command(const char *name) {
    g_autoptr(GString) all = g_string_new(NULL);
    for (const cli_command *const *command = commands; *command; command++) {
        if (g_strcmp0((*command)->name, name) == 0)
            return *command;
        g_string_append_printf(all, "%s%s", all->len ? ", " : "", (*command)->name);
    }
    if (name)
        cli_usage_error(NULL, "'%s' is not a command; they are %s", name, all->str);
    else
        cli_usage_error(NULL, "give a command: %s", all->str);
    return NULL;
}

static cli_exit dispatch(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    if (g_str_equal(word, "--version")) {
        printf("gpuplug %s\n", plugin_version());
        return CLI_SUCCESS;
    }
    const gboolean asks_help = g_strv_contains(PLUGIN_STRINGS("--help", "-h", "help"), word);
    if (asks_help && argc == 2) {
        cli_help_overview(commands);
        return CLI_SUCCESS;
    }
    const int first = asks_help ? 2 : 1;
    const cli_command *command = find_command(first < argc ? argv[first] : NULL);
    if (!command)
        return CLI_USAGE;
    g_auto(cli_arguments) arguments;
    if (!cli_arguments_parse(&arguments, command->groups, argc - first, argv + first))
        return CLI_USAGE;
    if (!asks_help && !arguments.help)
        return command->run(&arguments);
    cli_help(command);
    return CLI_SUCCESS;
}

// A closed standard descriptor would be given to a socket or a worker's pipe. Opened the wrong way
// round, it stays taken and still fails when used.
static void reserve_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

int main(int argc, char **argv) {
    reserve_standard_descriptors();
    const cli_exit status = dispatch(argc, argv);
    const gboolean flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout))
        return (int)status;
    cli_log("cannot write to standard output: %s", g_strerror(flushed ? EIO : errno));
    return CLI_FAILURE;
}
