// Tells systemd how the server stands.
#ifndef GP_CLI_SUPERVISOR_H
#define GP_CLI_SUPERVISOR_H

// Sends a line such as "READY=1" to $NOTIFY_SOCKET, if that is set. A failure is logged.
void cli_notify_supervisor(const char *state);

#endif
