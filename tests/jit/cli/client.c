#include "client.h"

#include <jansson.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static plugin_control *control;

void client_open_control(test_fixture *fixture) {
    ASSERT_OK(
        plugin_control_open(fixture->runtime, test_path(fixture, CLIENT_SOCKET), &control, ERROR));
}

void client_close_control(void) {
    g_clear_pointer(&control, plugin_control_close);
}

int client_set_up(void **state) {
    const int result = test_set_up(state);
    client_open_control(*state);
    return result;
}

int client_tear_down(void **state) {
    client_close_control();
    return test_tear_down(state);
}

int client_connect(test_fixture *fixture) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/" CLIENT_SOCKET, fixture->directory);
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct timeval patience = {.tv_sec = 120};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

void client_send(int fd, const char *text) {
    assert_true(fd >= 0);
    send(fd, text, strlen(text), MSG_NOSIGNAL);
}

const char *client_receive(test_fixture *fixture, int fd) {
    GString *line = g_string_new(NULL);
    for (char c = 0; read(fd, &c, 1) == 1 && c != '\n';)
        g_string_append_c(line, c);
    char *text = g_string_free(line, FALSE);
    g_ptr_array_add(fixture->strings, text);
    json_auto_t *reply = json_loads(text, 0, NULL);
    if (*text && !reply)
        fail_msg("this is not JSON: %s", text);
    return text;
}

const char *client_ask(test_fixture *fixture, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *request = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const int fd = client_connect(fixture);
    client_send(fd, g_strdelimit(request, "'", '"'));
    client_send(fd, "\n");
    const char *reply = client_receive(fixture, fd);
    close(fd);
    return reply;
}
