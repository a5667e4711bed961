#include "control/connection.h"

#include "control/request.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

static gint64 deadline_of(const gp_connection *connection) {
    return g_get_monotonic_time() + connection->patience_ms * G_TIME_SPAN_MILLISECOND;
}

static gboolean is_stopping(const gp_connection *connection) {
    return poll(&(struct pollfd){.fd = connection->stop_fd, .events = POLLIN}, 1, 0) > 0;
}

// Waits for the connection to be ready. FALSE at the deadline, or when the socket is being closed.
static gboolean await(const gp_connection *connection, short events, gint64 deadline) {
    struct pollfd fds[] = {{.fd = connection->fd, .events = events},
                           {.fd = connection->stop_fd, .events = POLLIN}};
    const gint64 left_ms = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
    return left_ms > 0 && poll(fds, G_N_ELEMENTS(fds), (int)left_ms) != 0 && !fds[1].revents;
}

static gboolean send_text(const gp_connection *connection, const char *line) {
    const size_t size = strlen(line);
    const gint64 deadline = deadline_of(connection);
    for (size_t done = 0; done < size;) {
        const ssize_t sent =
            send(connection->fd, line + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN || !await(connection, POLLOUT, deadline))
            return FALSE;
    }
    return TRUE;
}

static gboolean send_reply(const gp_connection *connection, const json_t *reply) {
    g_autofree char *line = gp_reply_line(reply);
    return send_text(connection, line);
}

void gp_connection_refuse(int fd, plugin_status status, const char *reason) {
    json_auto_t *failure = NULL;
    gp_refuse(&failure, status, "%s", reason);
    send_reply(&(gp_connection){.fd = fd, .stop_fd = -1}, failure);
}

// Reads until `input` starts with a whole line, and returns that line's size with its newline, or
// 0 if there will be none. The end of the input also ends a line.
static size_t receive_line(const gp_connection *connection, GString *input) {
    const gint64 deadline = deadline_of(connection);
    for (size_t searched = 0;;) {
        const char *end = memchr(input->str + searched, '\n', input->len - searched);
        searched = end ? (size_t)(end - input->str) : input->len;
        if (searched > GP_REQUEST_BYTES) {
            gp_connection_refuse(connection->fd, PLUGIN_ERROR_LIMIT,
                                 "a request may have 1 MiB at most");
            return 0;
        }
        if (end)
            return searched + 1;
        if (!await(connection, POLLIN, deadline)) {
            if (!is_stopping(connection))
                gp_connection_refuse(connection->fd, PLUGIN_ERROR_LIMIT,
                                     "no whole request came in time; end each with a newline");
            return 0;
        }
        char block[16384];
        const ssize_t got = recv(connection->fd, block, sizeof block, MSG_DONTWAIT);
        if (got > 0)
            g_string_append_len(input, block, got);
        else if (got == 0 || errno != EAGAIN)
            return got == 0 ? input->len : 0;
    }
}

// Until the client leaves or falls behind. The events from before the socket closes are still sent.
static void send_events(const gp_connection *connection, gp_event_queue *events) {
    struct pollfd fds[] = {{.fd = connection->fd},
                           {.fd = connection->stop_fd, .events = POLLIN},
                           {.fd = gp_event_queue_fd(events), .events = POLLIN}};
    gboolean overflowed = FALSE;
    while (!overflowed && !fds[0].revents && !fds[1].revents) {
        poll(fds, G_N_ELEMENTS(fds), -1);
        g_autofree char *lines = gp_event_queue_take(events, &overflowed);
        if (!send_text(connection, lines))
            return;
    }
    json_auto_t *failure = NULL;
    if (overflowed && !gp_refuse(&failure, PLUGIN_ERROR_LIMIT,
                                 "this client fell more than 1 MiB behind, and has missed events"))
        send_reply(connection, failure);
}

void gp_connection_serve(const gp_connection *connection) {
    struct ucred peer = {0};
    getsockopt(connection->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    g_auto(gp_client) client = {.runtime = connection->runtime, .pid = peer.pid};
    g_autoptr(GString) input = g_string_new(NULL);
    for (size_t size = 0; (size = receive_line(connection, input)) != 0;) {
        if (strspn(input->str, " \t\r\n") < size) {
            json_auto_t *reply = gp_request_answer(&client, input->str, size);
            if (!send_reply(connection, reply) || is_stopping(connection))
                return;
        }
        if (client.events) {
            send_events(connection, client.events);
            return;
        }
        g_string_erase(input, 0, (gssize)size);
    }
}
