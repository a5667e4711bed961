// The address of a control socket, for both of its ends.
#ifndef GP_CONTROL_ADDRESS_H
#define GP_CONTROL_ADDRESS_H

#include <glib.h>
#include <sys/un.h>

// Fills `address`, or else returns why `path` cannot be one, which the caller frees.
char *gp_socket_address(const char *path, struct sockaddr_un *address);

#endif
