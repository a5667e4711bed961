// A bare client of the control socket in a fixture's scratch directory.
#ifndef TEST_CLIENT_H
#define TEST_CLIENT_H

#include "support.h"

#define CLIENT_SOCKET "control"

// Opens the socket for the fixture's runtime. client_tear_down() closes it.
void client_open_control(test_fixture *fixture);
void client_close_control(void);

int client_set_up(void **state);
int client_tear_down(void **state);
#define TEST_WITH_CONTROL(function)                                                                \
    cmocka_unit_test_setup_teardown(function, client_set_up, client_tear_down)

// A new connection, for the caller to close; or -1.
int client_connect(test_fixture *fixture);

// Sends as much of `text` as the other end takes.
void client_send(int fd, const char *text);

// The next line, which must be JSON, or "" at the connection's end. Owned by the fixture.
const char *client_receive(test_fixture *fixture, int fd);

// One request on a connection of its own. Each ' in it is sent as ".
const char *client_ask(test_fixture *fixture, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
