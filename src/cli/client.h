// The command's end of the control socket.
#ifndef GP_CLI_CLIENT_H
#define GP_CLI_CLIENT_H

#include "control/address.h"
#include "control/reply.h"

// Gets NULL once the program has agreed to send events, and then each of them. FALSE ends that.
typedef gboolean (*cli_event_handler)(const json_t *event);

// The program's reply to `request`, or a failure if there is none. The caller owns it. It waits for
// as long as the reply takes: a load may compile for minutes. With `on_event`, which may be NULL,
// it returns only once the events have ended.
json_t *cli_ask(const struct sockaddr_un *address, json_t *request, cli_event_handler on_event);

#endif
