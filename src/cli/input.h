// The numbers that `run` and `ctl run` are given.
#ifndef GP_CLI_INPUT_H
#define GP_CLI_INPUT_H

#include "cli/arguments.h"
#include "control/number_list.h"

// The numbers of --values, or else all of standard input. The caller frees them. If they are
// `in_rows`, a semicolon in --values ends a line.
gp_number_list *cli_read_numbers(const cli_arguments *arguments, gboolean in_rows,
                                 json_t **failure);

#endif
