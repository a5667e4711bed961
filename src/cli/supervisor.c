#include "cli/supervisor.h"

#include "cli/log.h"
#include "control/address.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void cli_notify_supervisor(const char *state) {
    const char *name = g_getenv("NOTIFY_SOCKET");
    if (!name || !*name)
        return;
    struct sockaddr_un address;
    g_autofree char *problem = gp_socket_address(name, &address);
    if (*name == '@') // an abstract socket
        address.sun_path[0] = '\0';
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name));
    const int fd = problem ? -1 : socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 ||
        sendto(fd, state, strlen(state), MSG_NOSIGNAL, (const struct sockaddr *)&address, size) < 0)
        cli_log("warning: cannot send %s to the NOTIFY_SOCKET %s: %s", state, name,
                problem ? problem : g_strerror(errno));
    if (fd >= 0)
        close(fd);
}
