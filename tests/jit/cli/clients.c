// The control socket's file, and clients that behave badly.
#include "client.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS "{\"command\":\"status\"}\n"
#define ASSERT_SERVED(reply) ASSERT_CONTAINS(reply, "\"generation\"")
#define ASSERT_ANSWERS() ASSERT_SERVED(client_ask(*state, "{'command':'status'}"))

static void the_file_is_private_whatever_the_umask(void **state) {
    client_close_control();
    const mode_t before = umask(0);
    client_open_control(*state);
    assert_int_equal(umask(before), 0);
    struct stat file;
    assert_int_equal(stat(test_path(*state, CLIENT_SOCKET), &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    client_close_control();
    assert_false(g_file_test(test_path(*state, CLIENT_SOCKET), G_FILE_TEST_EXISTS));
}

static void another_user_is_turned_away(void **state) {
    const test_fixture *fixture = *state;
    enum { OTHER_USER = 65534, CANNOT_CHANGE_USER = 77 };
    assert_int_equal(chmod(fixture->directory, 0711), 0);
    assert_int_equal(chmod(test_path(*state, CLIENT_SOCKET), 0666), 0);
    const pid_t child = fork();
    if (child == 0) {
        if (geteuid() != 0 || setuid(OTHER_USER) != 0)
            _exit(CANNOT_CHANGE_USER);
        char reply[512] = "";
        const int fd = client_connect(*state);
        _exit(read(fd, reply, sizeof reply - 1) > 0 && strstr(reply, "only the user") ? 0 : 1);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WEXITSTATUS(status) == CANNOT_CHANGE_USER)
        skip();
    assert_int_equal(status, 0);
}

static void other_files_are_left_alone(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_control *second = NULL;
    const char *notes = test_write(*state, "notes", "mine");
    const char *live = test_path(*state, CLIENT_SOCKET);
    g_autofree char *name = g_strnfill(120, 'x');
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_control_open(runtime, notes, &second, ERROR),
                 "not a socket");
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_control_open(runtime, live, &second, ERROR),
                 "already");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_control_open(runtime, test_path(*state, name), &second, ERROR), "107");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND,
                 plugin_control_open(runtime, test_path(*state, "no/such"), &second, ERROR),
                 "no/such");
    assert_null(second);
    assert_true(g_file_test(notes, G_FILE_TEST_IS_REGULAR));
    ASSERT_ANSWERS();

    test_write(*state, CLIENT_SOCKET, "this has taken its place");
    client_close_control();
    assert_true(g_file_test(live, G_FILE_TEST_IS_REGULAR));
}

static void lines_may_come_in_any_pieces(void **state) {
    const int fd = client_connect(*state);
    client_send(fd, "{\"command\":\"status\"}\r\n\r\nnonsense\n{\"comm");
    ASSERT_SERVED(client_receive(*state, fd));
    ASSERT_CONTAINS(client_receive(*state, fd), "\"ok\":false");
    client_send(fd, "and\":\"list\"}");
    shutdown(fd, SHUT_WR);
    ASSERT_CONTAINS(client_receive(*state, fd), "\"slots\"");
    assert_string_equal(client_receive(*state, fd), "");
    close(fd);
}

static void a_request_is_bounded(void **state) {
    g_autofree char *padding = g_strnfill((1 << 20) - strlen(STATUS) + 1, ' ');
    ASSERT_SERVED(client_ask(*state, "%s{'command':'status'}", padding));
    ASSERT_CONTAINS(client_ask(*state, " %s{'command':'status'}", padding), "1 MiB");
    ASSERT_ANSWERS();
}

static void clients_are_bounded(void **state) {
    int fds[33];
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        fds[i] = client_connect(*state);
    ASSERT_CONTAINS(client_receive(*state, fds[32]), "\"status\":\"busy\"");
    shutdown(fds[0], SHUT_WR);
    assert_string_equal(client_receive(*state, fds[0]), "");
    ASSERT_ANSWERS();
    // Silent clients do not hold this up, and are told nothing.
    client_close_control();
    assert_string_equal(client_receive(*state, fds[1]), "");
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        close(fds[i]);
}

static void deaf_and_vanishing_clients_do_no_harm(void **state) {
    g_autoptr(GString) many = g_string_new(NULL);
    for (int i = 0; i < 2000; i++)
        g_string_append(many, STATUS);
    const int deaf = client_connect(*state);
    client_send(deaf, many->str);
    for (int i = 0; i < 10; i++) {
        const int vanishing = client_connect(*state);
        client_send(vanishing, many->str);
        close(vanishing);
    }
    ASSERT_ANSWERS();
    client_close_control();
    close(deaf);
}

static void a_waiting_change_does_not_hold_up_status(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_transaction *in_the_way = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(in_the_way, "one", "__device__ float one(float) {return 1;}",
                                      NULL, ERROR));
    ASSERT_OK(plugin_transaction_prepare(in_the_way, ERROR));
    const int fd = client_connect(*state);
    client_send(fd, "{\"command\":\"bind\",\"name\":\"rule\",\"target\":\"one\"}\n");
    assert_int_equal(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 100), 0);
    ASSERT_ANSWERS();
    ASSERT_OK(plugin_transaction_commit(in_the_way, ERROR));
    ASSERT_CONTAINS(client_receive(*state, fd), "\"ok\":true");
    assert_true(test_apply(runtime, "rule", 0) == 1);
    close(fd);
}

static void its_threads_take_no_signal(void **state) {
    const int fd = client_connect(*state);
    client_send(fd, STATUS);
    ASSERT_SERVED(client_receive(*state, fd));
    // Any thread that took it would end the process.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    kill(getpid(), SIGUSR1);
    assert_int_equal(sigwaitinfo(&signals, NULL), SIGUSR1);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    close(fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTROL(the_file_is_private_whatever_the_umask),
        TEST_WITH_CONTROL(another_user_is_turned_away),
        TEST_WITH_CONTROL(other_files_are_left_alone),
        TEST_WITH_CONTROL(lines_may_come_in_any_pieces),
        TEST_WITH_CONTROL(a_request_is_bounded),
        TEST_WITH_CONTROL(clients_are_bounded),
        TEST_WITH_CONTROL(deaf_and_vanishing_clients_do_no_harm),
        TEST_WITH_CONTROL(a_waiting_change_does_not_hold_up_status),
        TEST_WITH_CONTROL(its_threads_take_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
