// The command's end of the control socket.
#ifndef GP_CLI_CLIENT_H
#define GP_CLI_CLIENT_H

#include "control/address.h"
#include "control/reply.h"

// The program's reply to `request`, or a failure if there is none. The caller owns it. It waits for
// as long as the reply takes: a load may compile for minutes.
json_t *cli_ask(const struct sockaddr_un *address, const json_t *request);

#endif
