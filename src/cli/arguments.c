// It uses getopt_long(), since GOption cannot read -DNAME or -Idirectory.
#include "cli/arguments.h"

#include "base/number.h"
#include "cli/log.h"

#include <getopt.h>
#include <string.h>

#define OPTION(group_, type_, field, letter_, name_, placeholder_, help_)                          \
    {                                                                                              \
        .name = (name_), .placeholder = (placeholder_), .help = (help_),                           \
        .offset = offsetof(cli_arguments, field), .type = CLI_##type_, .group = CLI_##group_,      \
        .letter = (letter_)                                                                        \
    }

const cli_option cli_options[] = {
    OPTION(SOCKET, TEXT, socket, 0, "socket", "FILE", "the control socket"),
    OPTION(LOAD, LIST, functions, 0, "function", "NAME", "a function for a lone file to export"),
    OPTION(LOAD, TEXT, interface, 0, "interface", "TYPE", "its type (default: float(float))"),
    OPTION(VALUES, TEXT, values, 0, "values", "1,2,3", "the inputs (default: standard input)"),
    OPTION(FILES, LIST, inputs, 0, "input", "FILE.npy", "an array; one for each input"),
    OPTION(FILES, LIST, outputs, 0, "output", "FILE.npy", "one for each output, in place of text"),
    OPTION(DEVICE, TEXT, device, 0, "device", "auto|cpu|N", "where to run; N is a GPU's number"),
    OPTION(ARCH, TEXT, architecture, 0, "arch", "sm_90", "the architecture to compile for"),
    OPTION(LOAD, LIST, defines, 'D', "define", "NAME[=VALUE]", "define a macro"),
    OPTION(LOAD, LIST, include_paths, 'I', "include-path", "DIR", "look for headers there too"),
    OPTION(LOAD, TEXT, standard, 0, "std", "c++17|c++20", "the language (default: c++17)"),
    OPTION(LOAD, FLAG, fast_math, 0, "fast-math", NULL, "faster, less exact arithmetic"),
    OPTION(LOAD, COUNT, max_registers, 0, "max-registers", "N", "a plugin's cap (default: 64)"),
    OPTION(LOAD, COUNT, stack, 0, "stack", "BYTES", "for recursion (default: 16384)"),
    OPTION(LOAD, TEXT, compiler, 0, "compiler", "auto|nvrtc|nvcc", "which one (default: auto)"),
    OPTION(LOAD, LIST, flags, 0, "flag", "FLAG", "one more argument for nvcc"),
    OPTION(LOAD, LIST, sources, 0, "source", "FILE", "one more file of a lone plugin"),
    OPTION(LOAD, FLAG, debug, 'G', "debug", NULL, "compile for cuda-gdb"),
    OPTION(CHECK, FLAG, strict, 0, "strict", NULL, "fail on any warning"),
    OPTION(CHECK, TEXT, emit, 0, "emit", "DIR", "write each plugin's PTX and cubin"),
    OPTION(CHECK, TEXT, commands, 0, "compile-commands", "DIR", "write clangd's flags"),
    OPTION(WATCH, TEXT, state, 0, "state", "DIR", "keep every change there, for the next start"),
    OPTION(WATCH, COUNT, versions, 0, "versions", "N", "keep this many of a plugin (default: 10)"),
    OPTION(WATCH, FLAG, keep_removed, 0, "keep-removed", NULL, "keep a plugin whose file goes"),
    OPTION(WATCH, COUNT, rescan_ms, 0, "rescan-ms", "N", "also look for changes this often"),
    OPTION(CLEAR, FLAG, clear, 0, "clear", NULL, "undo a bind, set, inline or instantiate"),
    OPTION(JSON, FLAG, json, 0, "json", NULL, "print one JSON object, also on failure"),
    OPTION(HELP, FLAG, help, 'h', "help", NULL, "show this help"),
    {0},
};

// What getopt_long() returns for a word, and for the first option of the table.
enum { WORD = 1, FIRST_OPTION = 256 };

cli_exit cli_usage_error(const char *command, const char *format, ...) {
    va_list list;
    va_start(list, format);
    g_autofree char *message = g_strdup_vprintf(format, list);
    va_end(list);
    cli_log("%s\nsee 'gpuplug %s%s--help'", message, command ? command : "", command ? " " : "");
    return CLI_USAGE;
}

char *cli_split_assignment(const char *text, const char **value) {
    const size_t length = strcspn(text, "=");
    *value = text[length] ? text + length + 1 : NULL;
    return g_strndup(text, length);
}

static gboolean store(cli_arguments *arguments, const cli_option *option, char *value) {
    void *field = (char *)arguments + option->offset;
    guint64 count = 0;
    arguments->given |= option->group;
    switch (option->type) {
    case CLI_FLAG:
        *(gboolean *)field = TRUE;
        return TRUE;
    case CLI_LIST:
        g_ptr_array_add(*(GPtrArray **)field, value);
        return TRUE;
    case CLI_TEXT:
        if (*(const char **)field) {
            cli_usage_error(arguments->command, "--%s is given twice", option->name);
            return FALSE;
        }
        *(const char **)field = value;
        return TRUE;
    case CLI_COUNT:
        if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXUINT, &count, NULL)) {
            cli_usage_error(arguments->command, "--%s needs a whole number above 0, not '%s'",
                            option->name, value);
            return FALSE;
        }
        *(unsigned *)field = (unsigned)count;
    }
    return TRUE;
}

// Whether a word is a negative number and no option, as in `ctl set rate -0.5` or `ctl set range
// -1,1`.
static gboolean is_negative_number(const char *word) {
    g_autofree char *first = g_strndup(word, strcspn(word, ", "));
    return word[0] == '-' && !gp_number_parse(first, GP_DOUBLE, &(double){0});
}

static const cli_option *option_for(int code) {
    for (const cli_option *option = cli_options; option->name; option++) {
        if (code == option->letter || code == FIRST_OPTION + (option - cli_options))
            return option;
    }
    return NULL;
}

gboolean cli_arguments_parse(cli_arguments *arguments, unsigned groups, int argc, char **argv) {
    *arguments = (cli_arguments){.command = argv[0],
                                 .words = g_ptr_array_new(),
                                 .functions = g_ptr_array_new(),
                                 .defines = g_ptr_array_new(),
                                 .include_paths = g_ptr_array_new(),
                                 .flags = g_ptr_array_new(),
                                 .sources = g_ptr_array_new(),
                                 .inputs = g_ptr_array_new(),
                                 .outputs = g_ptr_array_new()};
    // '-' keeps words in their places, and ':' leaves the messages to us.
    g_autoptr(GString) letters = g_string_new("-:");
    struct option names[G_N_ELEMENTS(cli_options)] = {{0}};
    size_t count = 0;
    for (const cli_option *option = cli_options; option->name; option++) {
        if (!(option->group & (groups | CLI_HELP)))
            continue;
        names[count++] = (struct option){option->name, option->type != CLI_FLAG, NULL,
                                         FIRST_OPTION + (int)(option - cli_options)};
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->placeholder ? ":" : "");
    }

    while (optind < argc) {
        const char *word = argv[optind];
        if (is_negative_number(word)) {
            g_ptr_array_add(arguments->words, argv[optind++]);
            continue;
        }
        const int code = getopt_long(argc, argv, letters->str, names, NULL);
        if (code == -1)
            break;
        if (code == WORD) {
            g_ptr_array_add(arguments->words, optarg);
        } else if (!option_for(code)) {
            cli_usage_error(
                arguments->command,
                code == ':' ? "%s needs a value" : "%s is not an option of this command", word);
            return FALSE;
        } else if (!store(arguments, option_for(code), optarg)) {
            return FALSE;
        }
    }
    while (optind < argc)
        g_ptr_array_add(arguments->words, argv[optind++]);
    return TRUE;
}

void cli_arguments_clear(cli_arguments *arguments) {
    g_ptr_array_unref(arguments->words);
    g_ptr_array_unref(arguments->functions);
    g_ptr_array_unref(arguments->defines);
    g_ptr_array_unref(arguments->include_paths);
    g_ptr_array_unref(arguments->flags);
    g_ptr_array_unref(arguments->sources);
    g_ptr_array_unref(arguments->inputs);
    g_ptr_array_unref(arguments->outputs);
}
