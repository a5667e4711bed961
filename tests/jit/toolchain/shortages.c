// A program whose standard descriptors are closed, or that is at a limit of the system's.
#include "common.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static gboolean is_answered(const char *path, int client) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    char reply = 0;
    return connect(client, (const struct sockaddr *)&address, sizeof address) == 0 &&
           write(client, "{}\n", 3) == 3 && read(client, &reply, 1) == 1;
}

static int count_standard_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void closed_standard_descriptors_stay_closed(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "watched/twice.cu", TWICE);
    const int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int saved[STDERR_FILENO + 1];
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(fd);
    }
    plugin_control *control = NULL;
    const gboolean started =
        !plugin_runtime_create(PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_CPU,
                                              .cache_directory = own_cache(fixture)),
                               &fixture->runtime, ERROR) &&
        !plugin_watch(fixture->runtime, test_path(fixture, "watched"), NULL, ERROR) &&
        !plugin_control_open(fixture->runtime, test_path(fixture, "socket"), &control, ERROR) &&
        is_answered(test_path(fixture, "socket"), client);
    // The library's own thread may have a file or a directory open for a moment.
    for (int tries = 0; tries < 1000 && count_standard_descriptors(); tries++)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    const int taken = count_standard_descriptors();
    plugin_control_close(control);
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        dup2(saved[fd], fd);
        close(saved[fd]);
    }
    close(client);
    assert_true(started);
    assert_int_equal(taken, 0);
}

// Root is exempt from RLIMIT_NPROC, but a stack that cannot be mapped gives the same EAGAIN.
static void allow_threads(gboolean allowed) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)1 << (allowed ? 23 : 60));
    assert_int_equal(pthread_setattr_default_np(&attributes), 0);
    pthread_attr_destroy(&attributes);
}

static plugin_status load_several(plugin_runtime *runtime) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    for (const char *const *name = PLUGIN_STRINGS("a", "b", "c"); *name; name++)
        ASSERT_OK(plugin_transaction_load(transaction, *name, test_adder(*name, 1), NULL, ERROR));
    return plugin_transaction_commit(transaction, ERROR);
}

static void start_uncached(test_fixture *fixture) {
    test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                       .cache_directory = "",
                                       .limits = PLUGIN_OPTIONS(plugin_limits, .workers = 3)));
}

static void at_a_thread_limit_loads_go_on_and_the_rest_can_be_tried_again(void **state) {
    test_fixture *fixture = *state;
    start_uncached(fixture);
    plugin_runtime *runtime = fixture->runtime;
    const char *path = test_path(fixture, "socket");
    plugin_control *control = NULL;
    allow_threads(FALSE);
    ASSERT_OK(load_several(runtime));
    ASSERT_FAILS(PLUGIN_ERROR_SYSTEM, create_and_load(PLUGIN_DEVICE_NONE, NULL), "thread");
    ASSERT_FAILS(PLUGIN_ERROR_SYSTEM, plugin_control_open(runtime, path, &control, ERROR),
                 "thread");
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "a", NULL, ERROR));
    ASSERT_OK(plugin_inline(runtime, "rule", true, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_SYSTEM, plugin_wait_inlined(runtime, ERROR), "thread");
    allow_threads(TRUE);
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    ASSERT_OK(plugin_control_open(runtime, path, &control, ERROR));
    plugin_control_close(control);
}

// A worker that cannot start its second thread ends like this.
static void at_a_process_limit_the_running_workers_do_the_work(void **state) {
    test_fixture *fixture = *state;
    start_uncached(fixture);
    use_as_worker(fixture, "#!/bin/sh\necho 'cannot start a thread'\nexit 71\n");
    ASSERT_OK(load_several(fixture->runtime));
    ASSERT_FAILS(PLUGIN_ERROR_SYSTEM, create_and_load(PLUGIN_DEVICE_NONE, NULL), "thread");
}

static void a_lack_of_descriptors_is_an_error_that_passes(G_GNUC_UNUSED void **state) {
    enum { LIMIT = 128 };
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, before.rlim_max}), 0);
    int hoard[LIMIT];
    int count = 0;
    while ((hoard[count] = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0)
        count++;
    plugin_status status = PLUGIN_OK;
    int refusals = 0;
    for (; count && (status = create_and_load(PLUGIN_DEVICE_CPU, NULL)) == PLUGIN_ERROR_SYSTEM;
         refusals++) {
        ASSERT_FAILS(PLUGIN_ERROR_SYSTEM, status, "open files");
        close(hoard[--count]);
    }
    while (count)
        close(hoard[--count]);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
    ASSERT_OK(status);
    assert_true(refusals > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(closed_standard_descriptors_stay_closed),
        CASE(at_a_thread_limit_loads_go_on_and_the_rest_can_be_tried_again),
        CASE(at_a_process_limit_the_running_workers_do_the_work),
        CASE(a_lack_of_descriptors_is_an_error_that_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
