#include "cli/input.h"

#include "cli/log.h"

#include <string.h>
#include <unistd.h>

static gboolean read_standard_input(gp_number_list *list, json_t **failure) {
    if (isatty(STDIN_FILENO))
        cli_log("type numbers, then Ctrl-D");
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(STDIN_FILENO);
    g_io_channel_set_encoding(channel, NULL, NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    gsize size = 0;
    if (g_io_channel_read_to_end(channel, &text, &size, &error) != G_IO_STATUS_NORMAL)
        return gp_refuse(failure, PLUGIN_ERROR_SYSTEM, "cannot read standard input: %s",
                         error ? error->message : "it is in non-blocking mode");
    return gp_number_list_split(list, text, size, failure);
}

gp_number_list *cli_read_numbers(const cli_arguments *arguments, gboolean in_rows,
                                 json_t **failure) {
    g_autofree char *values = g_strdup(arguments->values);
    if (values && in_rows)
        g_strdelimit(values, ";", '\n');
    g_autoptr(gp_number_list) list =
        gp_number_list_new(values ? GP_NUMBERS_OPTION : GP_NUMBERS_STDIN);
    list->in_rows = in_rows;
    const gboolean done = values ? gp_number_list_split(list, values, strlen(values), failure)
                                 : read_standard_input(list, failure);
    if (done && !in_rows && !list->words->len)
        cli_log("warning: the input has no numbers");
    return done ? g_steal_pointer(&list) : NULL;
}
