// A connection ends by itself when its client is too slow. No request here reaches a runtime.
#include "control/connection.h"
#include "support.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// Serves a client that sends `text` and then neither reads nor leaves. Returns what it was sent.
static char *serve_idle_client(const char *text) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(write(ends[0], text, strlen(text)), strlen(text));
    gp_connection_serve(&(gp_connection){.fd = ends[1], .stop_fd = -1, .patience_ms = 200});
    char *received = g_malloc0(1024);
    assert_true(read(ends[0], received, 1023) > 0);
    close(ends[0]);
    close(ends[1]);
    return received;
}

static void half_a_request_is_not_awaited_for_ever(G_GNUC_UNUSED void **state) {
    g_autofree char *received = serve_idle_client("{\"command\":");
    ASSERT_CONTAINS(received, "no whole request came in time");
}

static void unread_replies_are_not_offered_for_ever(G_GNUC_UNUSED void **state) {
    g_autoptr(GString) many = g_string_new(NULL);
    for (int i = 0; i < 20000; i++)
        g_string_append(many, "?\n");
    g_autofree char *received = serve_idle_client(many->str);
    ASSERT_CONTAINS(received, "one JSON object");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(half_a_request_is_not_awaited_for_ever),
        cmocka_unit_test(unread_replies_are_not_offered_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
