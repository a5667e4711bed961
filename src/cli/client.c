#include "cli/client.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static json_t *send_request(int fd, const json_t *request) {
    g_autofree char *line = gp_reply_line(request);
    // A program that refuses the connection may hang up first, and its reason can still be read.
    const char *rest = line;
    for (ssize_t sent = 0; *rest && sent >= 0; rest += MAX(sent, 0))
        sent = send(fd, rest, strlen(rest), MSG_NOSIGNAL);
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(fd);
    g_io_channel_set_encoding(channel, NULL, NULL);
    g_autofree char *answer = NULL;
    g_io_channel_read_line(channel, &answer, NULL, NULL, NULL);
    g_autoptr(json_t) reply = answer ? json_loads(answer, 0, NULL) : NULL;
    return json_is_boolean(json_object_get(reply, "ok")) ? g_steal_pointer(&reply) : NULL;
}

json_t *cli_ask(const struct sockaddr_un *address, const json_t *request) {
    json_t *failure = NULL;
    json_t *reply = NULL;
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof *address) != 0) {
        const int number = errno;
        const gboolean absent = number == ENOENT || number == ECONNREFUSED;
        gp_refuse(&failure, absent ? PLUGIN_ERROR_NOT_FOUND : PLUGIN_ERROR_SYSTEM,
                  "cannot connect to %s: %s%s", address->sun_path, g_strerror(number),
                  absent ? "; is the program running?" : "");
    } else {
        reply = send_request(fd, request);
        if (!reply)
            gp_refuse(&failure, PLUGIN_ERROR_SYSTEM, "the program at %s sent no gpuplug reply",
                      address->sun_path);
    }
    if (fd >= 0)
        close(fd);
    return reply ? reply : failure;
}
