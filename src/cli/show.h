// Replies, as text for people.
#ifndef GP_CLI_SHOW_H
#define GP_CLI_SHOW_H

#include "base/number.h"
#include "cli/arguments.h"
#include "control/reply.h"

typedef void (*cli_view)(const json_t *reply);

// Ends a command with `reply`, which it takes: as JSON for --json, and otherwise through `view` or,
// for a failure, on standard error. `view` may be NULL for a failure.
cli_exit cli_finish(const cli_arguments *arguments, json_t *reply, cli_view view);

// Of gp_describe_slots(): what each function costs, and what each slot calls.
void cli_show_costs(const json_t *reply);
void cli_show_slots(const json_t *reply);

// Of gp_describe_runtime().
void cli_show_runtime(const json_t *reply);

// Of gp_describe_history() and gp_describe_health(), and one line of the socket's events.
void cli_show_history(const json_t *reply);
void cli_show_health(const json_t *reply);
void cli_show_event(const json_t *event);

// A line of "label  text", where the text is in a column of its own.
void cli_show_field(const char *label, const char *format, ...) G_GNUC_PRINTF(2, 3);

// An array of double, one a line; and on standard error, what ran where.
void cli_show_results(const char *name, const char *device, const GArray *results,
                      gp_precision precision);

#endif
