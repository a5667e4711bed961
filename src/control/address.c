#include "control/address.h"

#include <string.h>
#include <sys/socket.h>

char *gp_socket_address(const char *path, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    // An empty name would be an abstract socket, which no file mode protects.
    if (!*path)
        return g_strdup("the socket's path is empty");
    if (g_strlcpy(address->sun_path, path, sizeof address->sun_path) < sizeof address->sun_path)
        return NULL;
    return g_strdup_printf("the path %s has %zu bytes, and a socket's may have %zu at most; use a "
                           "shorter or a relative one",
                           path, strlen(path), sizeof address->sun_path - 1);
}
