#include "cli/commands.h"

#include <stdio.h>

void cli_help_overview(const cli_command *const *commands) {
    puts("Usage: gpuplug COMMAND [OPTION...]\n"
         "Compiles CUDA device functions from source, runs them, and swaps them in a running\n"
         "program.\n\n"
         "Commands:");
    for (; *commands; commands++)
        printf("  %-7s%s\n", (*commands)->name, (*commands)->summary);
    puts(
        "\nExamples:\n"
        "  gpuplug run plugins/gelu.cu --values -1,0,1\n"
        "  gpuplug check plugins\n"
        "  gpuplug serve plugins --socket gpuplug.sock &\n"
        "  gpuplug ctl --socket gpuplug.sock status\n\n"
        "'gpuplug COMMAND --help' describes a command, and 'gpuplug --version' gives the version.\n"
        "The exit status is 0 for success, 1 for a bad plugin or input, and 2 for bad usage.");
}

void cli_help(const cli_command *command) {
    printf("Usage: gpuplug %s %s\n%s.\n\n%s\nOptions:\n", command->name, command->synopsis,
           command->summary, command->details);
    for (const cli_option *option = cli_options; option->name; option++) {
        if (!(option->group & (command->groups | CLI_HELP)))
            continue;
        const char letter[] = {'-', option->letter, ',', '\0'};
        g_autofree char *form = g_strjoin(" ", option->name, option->placeholder, NULL);
        printf("  %3s --%-20s %s\n", option->letter ? letter : "", form, option->help);
    }
    printf("\nExamples:\n%s", command->examples);
}
