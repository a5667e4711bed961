#include "cli/client.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// NULL at the connection's end.
static json_t *receive(GIOChannel *channel) {
    g_autofree char *line = NULL;
    g_io_channel_read_line(channel, &line, NULL, NULL, NULL);
    return line ? json_loads(line, 0, NULL) : NULL;
}

static json_t *exchange(GIOChannel *channel, const json_t *request) {
    g_autofree char *line = gp_reply_line(request);
    // A program that refuses the connection may hang up first, and its reason can still be read.
    const char *rest = line;
    for (ssize_t sent = 0; *rest && sent >= 0; rest += MAX(sent, 0))
        sent = send(g_io_channel_unix_get_fd(channel), rest, strlen(rest), MSG_NOSIGNAL);
    json_auto_t *reply = receive(channel);
    return json_is_boolean(json_object_get(reply, "ok")) ? g_steal_pointer(&reply) : NULL;
}

// A request has a limit on its size, so its values go in as many as they need.
static json_t *exchange_in_parts(GIOChannel *channel, json_t *request) {
    enum { PART_BYTES = 512 * 1024, PUNCTUATION = 3 };
    const json_t *values = json_object_get(request, "values");
    json_auto_t *part = json_copy(request);
    for (size_t next = 0; values;) {
        json_t *some = json_array();
        for (size_t bytes = 0; bytes < PART_BYTES && next < json_array_size(values); next++) {
            bytes += json_string_length(json_array_get(values, next)) + PUNCTUATION;
            json_array_append(some, json_array_get(values, next));
        }
        json_object_set_new(part, "values", some);
        if (next == json_array_size(values))
            break;
        json_object_set_new(part, "more", json_true());
        json_auto_t *reply = exchange(channel, part);
        if (!gp_reply_is_ok(reply))
            return g_steal_pointer(&reply);
        json_object_del(part, "more");
    }
    return exchange(channel, part);
}

// Returns the failure with which the events have ended, if any.
static json_t *pass_on_events(GIOChannel *channel, cli_event_handler on_event) {
    for (;;) {
        json_auto_t *line = receive(channel);
        if (!json_object_get(line, "event"))
            return g_steal_pointer(&line);
        if (!on_event(line))
            return NULL;
    }
}

json_t *cli_ask(const struct sockaddr_un *address, json_t *request, cli_event_handler on_event) {
    json_t *failure = NULL;
    json_auto_t *reply = NULL;
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)address, sizeof *address) != 0) {
        const int number = errno;
        const gboolean absent = number == ENOENT || number == ECONNREFUSED;
        gp_refuse(&failure, absent ? PLUGIN_ERROR_NOT_FOUND : PLUGIN_ERROR_SYSTEM,
                  "cannot connect to %s: %s%s", address->sun_path, g_strerror(number),
                  absent ? "; is the program running?" : "");
    } else {
        g_autoptr(GIOChannel) channel = g_io_channel_unix_new(fd);
        g_io_channel_set_encoding(channel, NULL, NULL);
        g_io_channel_set_line_term(channel, "\n", 1);
        reply = exchange_in_parts(channel, request);
        if (!reply)
            gp_refuse(&failure, PLUGIN_ERROR_SYSTEM, "the program at %s sent no gpuplug reply",
                      address->sun_path);
        else if (on_event && gp_reply_is_ok(reply) && on_event(NULL))
            failure = pass_on_events(channel, on_event);
    }
    if (fd >= 0)
        close(fd);
    return failure ? failure : g_steal_pointer(&reply);
}
