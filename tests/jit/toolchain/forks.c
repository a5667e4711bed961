// A program that forks: the child cannot use the parent's runtime, and does it no harm.
#include "common.h"
#include "process/wire.h"
#include "processes.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_SECONDS = 120, MOST_DESCRIPTORS = 256 };

// Runs `body` in a child, where it may only CHECK().
static void in_child(void (*body)(test_fixture *, void *), test_fixture *fixture, void *data) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        body(fixture, data);
        _exit(test_take_failures() != 0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0, "the child's status is %d", status);
}

#define CHECK_REFUSED(call)                                                                        \
    CHECK((test_error = NULL, call) == PLUGIN_ERROR_ARGUMENT &&                                    \
              strstr(plugin_error_message(test_error), "fork()"),                                  \
          "%s was not refused", #call)

typedef struct handles {
    plugin_slot slot;
    plugin_kernel *kernel;
    plugin_transaction *prepared;
    plugin_control *control;
    void *buffer;
} handles;

static void try_changes(plugin_runtime *runtime, const handles *made) {
    CHECK_REFUSED(plugin_load_source(runtime, "twice", TWICE, NULL, ERROR));
    CHECK_REFUSED(plugin_load(runtime, "twice.cu", NULL, ERROR));
    CHECK_REFUSED(plugin_load_dispatcher(runtime, "twice.cu", NULL, ERROR));
    CHECK_REFUSED(plugin_unload(runtime, "twice", ERROR));
    CHECK_REFUSED(plugin_rollback(runtime, "twice", ERROR));
    CHECK_REFUSED(plugin_declare_slot(runtime, "rule", "twice", NULL, ERROR));
    CHECK_REFUSED(plugin_declare_interface(runtime, "kind", NULL, ERROR));
    CHECK_REFUSED(plugin_instantiate(runtime, "again", "twice", NULL, NULL, ERROR));
    CHECK_REFUSED(plugin_inline(runtime, "rule", true, ERROR));
    CHECK_REFUSED(plugin_wait_inlined(runtime, ERROR));
    CHECK_REFUSED(plugin_bind(runtime, made->slot, 0, NULL, ERROR));
    CHECK_REFUSED(plugin_watch(runtime, ".", NULL, ERROR));
    CHECK_REFUSED(plugin_commit_pending(runtime, NULL, ERROR));
    CHECK_REFUSED(plugin_transaction_prepare(made->prepared, ERROR));
    CHECK_REFUSED(plugin_transaction_commit(made->prepared, ERROR));
    CHECK_REFUSED(plugin_transaction_submit(plugin_transaction_new(runtime), NULL, ERROR));
    CHECK_REFUSED(plugin_control_open(runtime, "unused", &(plugin_control *){0}, ERROR));
}

static void try_everything(test_fixture *fixture, void *data) {
    plugin_runtime *runtime = fixture->runtime;
    const handles *made = data;
    const plugin_launch_config *config =
        PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {1});
    double number = 0;
    try_changes(runtime, made);
    CHECK_REFUSED(plugin_lookup(runtime, "twice", &(plugin_slot){0}, ERROR));
    CHECK_REFUSED(plugin_list(runtime, NULL, &(plugin_slot_list *){0}, ERROR));
    CHECK_REFUSED(plugin_allocate(runtime, 4, &(void *){0}, ERROR));
    CHECK_REFUSED(plugin_copy(runtime, &number, made->buffer, 4, NULL, ERROR));
    CHECK_REFUSED(plugin_wait(runtime, NULL, ERROR));
    CHECK_REFUSED(plugin_map(runtime, made->slot, made->buffer, made->buffer, 1, NULL, ERROR));
    CHECK_REFUSED(plugin_set(runtime, "gain", "1", NULL, ERROR));
    CHECK_REFUSED(plugin_set_numbers(runtime, "gain", &number, 1, NULL, ERROR));
    CHECK_REFUSED(plugin_write(runtime, "gain", &number, 8, NULL, ERROR));
    CHECK_REFUSED(plugin_get(runtime, "gain", &(char *){0}, NULL, ERROR));
    CHECK_REFUSED(plugin_get_numbers(runtime, "gain", &number, 1, NULL, ERROR));
    CHECK_REFUSED(plugin_read(runtime, "gain", &number, 8, NULL, ERROR));
    CHECK_REFUSED(plugin_host_acquire(runtime, made->slot, "float(float)",
                                      &(plugin_host_function *){0}, ERROR));
    CHECK_REFUSED(plugin_kernel_get(runtime, "idle", &(plugin_kernel *){0}, ERROR));
    CHECK_REFUSED(plugin_graph_create(runtime, (void *)&number, &(plugin_graph *){0}, ERROR));
    if (made->kernel) {
        CHECK_REFUSED(plugin_launch(made->kernel, config, NULL, ERROR));
        CHECK_REFUSED(plugin_launch_checked(made->kernel, config, NULL, NULL, 0, ERROR));
        CHECK_REFUSED(
            plugin_persistent_launch(made->kernel, config, NULL, &(plugin_persistent *){0}, ERROR));
        CHECK_REFUSED(plugin_kernel_set_attribute(made->kernel, 0, 0, ERROR));
        CHECK_REFUSED(plugin_kernel_get_attribute(made->kernel, 0, &(int){0}, ERROR));
        CHECK_REFUSED(plugin_kernel_occupancy(made->kernel, 1, 0, NULL, NULL, ERROR));
    }
    plugin_error_free(test_error);
    CHECK(!plugin_find(runtime, "twice") && !plugin_slot_name(runtime, made->slot) &&
              !plugin_take_pending(runtime) && plugin_pending_fd(runtime) == -1,
          "a look-up succeeded");
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    CHECK(!report->plugin_count && report->last_error && strstr(report->last_error, "fork()"),
          "the report does not tell of the fork");
    plugin_free(runtime, made->buffer);
    plugin_control_close(made->control);
    plugin_runtime_destroy(runtime);
}

static void a_child_is_refused_and_harms_nothing(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = fixture->runtime;
    const char *socket_path = test_path(fixture, "socket");
    test_write(fixture, "watched/first.cu", test_adder("first", 1));
    ASSERT_OK(plugin_watch(runtime, test_path(fixture, "watched"), NULL, ERROR));
    handles made = {.slot = test_slot(runtime, "first"),
                    .buffer = test_upload(runtime, &(float){0}, sizeof(float))};
    if (test_on_gpu()) {
        ASSERT_OK(plugin_load_dispatcher_source(runtime, "kernels", "__global__ void idle() {}",
                                                NULL, ERROR));
        made.kernel = test_kernel(runtime, "idle");
    }
    ASSERT_OK(plugin_control_open(runtime, socket_path, &made.control, ERROR));
    made.prepared = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(made.prepared, "twice", TWICE, NULL, ERROR));
    ASSERT_OK(plugin_transaction_prepare(made.prepared, ERROR));
    const unsigned workers = count_workers(getpid());

    in_child(try_everything, fixture, &made);

    CHECK(workers && count_workers(getpid()), "the worker has gone");
    CHECK(g_file_test(socket_path, G_FILE_TEST_EXISTS), "the socket has gone");
    ASSERT_OK(plugin_transaction_commit(made.prepared, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "twice", 4), 8);
    test_write(fixture, "watched/second.cu", test_adder("second", 2));
    ASSERT_EVENTUALLY(plugin_find(runtime, "second"));
    plugin_free(runtime, made.buffer);
    plugin_control_close(made.control);
    ASSERT_CHECKS_PASSED();
}

static void use_new_runtimes(test_fixture *fixture, G_GNUC_UNUSED void *unused) {
    CHECK_OK(create_and_load(PLUGIN_DEVICE_NONE, NULL));
    plugin_runtime *own = NULL;
    plugin_host_function *function = NULL;
    if (CHECK_OK(plugin_runtime_create(
            PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_CPU), &own, ERROR)) &&
        CHECK_OK(plugin_load_source(own, "twice", TWICE, NULL, ERROR)) &&
        CHECK_OK(
            plugin_host_acquire(own, plugin_find(own, "twice"), "float(float)", &function, ERROR)))
        CHECK(test_call(function, 4) == 8, "the twin gave a wrong value");
    plugin_runtime_destroy(fixture->runtime);
    CHECK_OK(plugin_unload(own, "twice", ERROR));
    plugin_host_release(function);
    plugin_runtime_destroy(own);
}

static void a_child_can_create_its_own(void **state) {
    in_child(use_new_runtimes, *state, NULL);
    ASSERT_CHECKS_PASSED();
}

static int count_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void check_descriptors(test_fixture *fixture, void *expected) {
    CHECK(count_descriptors() == *(const int *)expected, "%d descriptors are open, not %d",
          count_descriptors(), *(const int *)expected);
    CHECK_REFUSED(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
}

static gpointer load_endless(gpointer runtime) {
    g_autofree char *source = endless_source();
    return GINT_TO_POINTER(plugin_load_source(runtime, "endless", source, NULL, NULL));
}

// At the fork another thread has the runtime's turn, a worker, and a lock in the cache.
static void a_child_holds_nothing_of_a_load_under_way(void **state) {
    test_fixture *fixture = *state;
    int before = count_descriptors();
    test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE));
    test_write(fixture, "watched/note.txt", "");
    ASSERT_OK(plugin_watch(fixture->runtime, test_path(fixture, "watched"), NULL, ERROR));
    plugin_control *control = NULL;
    ASSERT_OK(plugin_control_open(fixture->runtime, test_path(fixture, "socket"), &control, ERROR));
    GThread *loading = g_thread_new("load", load_endless, fixture->runtime);
    ASSERT_EVENTUALLY(busy_worker(getpid(), 1.5));
    in_child(check_descriptors, fixture, &before);
    kill(busy_worker(getpid(), 1.5), SIGKILL);
    g_thread_join(loading);
    plugin_control_close(control);
    ASSERT_CHECKS_PASSED();
}

// GLib hashes the text under a global lock, which is thus held nearly all the time.
static gpointer hold_glib_lock(gpointer stop) {
    g_autofree char *text = g_strnfill(1 << 24, 'x');
    g_atomic_int_set((int *)stop, FALSE);
    while (!g_atomic_int_get((int *)stop))
        (void)g_quark_try_string(text);
    return NULL;
}

static void create_unless_locked(test_fixture *fixture, G_GNUC_UNUSED void *unused) {
    CHECK_REFUSED(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
    const plugin_status status = create_and_load(PLUGIN_DEVICE_NONE, NULL);
    CHECK(status == PLUGIN_OK ||
              (status == PLUGIN_ERROR_SYSTEM && strstr(plugin_error_message(test_error), "forked")),
          "%s", plugin_error_message(test_error));
}

static void a_lock_of_glibs_at_the_fork_hangs_nothing(void **state) {
    int stop = TRUE;
    GThread *holder = g_thread_new("holder", hold_glib_lock, &stop);
    ASSERT_EVENTUALLY(!g_atomic_int_get(&stop));
    g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    in_child(create_unless_locked, *state, NULL);
    g_atomic_int_set(&stop, TRUE);
    g_thread_join(holder);
    ASSERT_CHECKS_PASSED();
}

// The newest socket, which is the library's end of the one to its only worker.
static int workers_socket(void) {
    int fd = MOST_DESCRIPTORS;
    while (fd > STDERR_FILENO && getsockname(fd, &(struct sockaddr){0}, &(socklen_t){0}) != 0)
        fd--;
    assert_true(fd > STDERR_FILENO);
    return fd;
}

static void a_reply_to_another_request_is_not_used(void **state) {
    test_fixture *fixture = *state;
    restart(fixture, PLUGIN_DEVICE_CPU);
    g_autoptr(GVariant) job =
        g_variant_ref_sink(g_variant_new_parsed("{'job': <b'assemble'>, 'source': <b''>}"));
    const gp_wire_header header = {GP_WIRE_MAGIC, G_MAXUINT64, g_variant_get_size(job)};
    assert_int_equal(write(workers_socket(), &header, sizeof header), sizeof header);
    assert_int_equal(write(workers_socket(), g_variant_get_data(job), header.size), header.size);
    ASSERT_FAILS(PLUGIN_ERROR_TOOLCHAIN,
                 plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR),
                 "another request");
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
    assert_false(was_cached(fixture->runtime, "twice"));
    ASSERT_EQUAL(test_apply(fixture->runtime, "twice", 4), 8);
}

int main(void) {
    test_begin();
    const struct CMUnitTest on_either[] = {TEST(a_child_is_refused_and_harms_nothing),
                                           TEST(a_child_can_create_its_own)};
    const struct CMUnitTest on_cpu[] = {
        TEST(a_lock_of_glibs_at_the_fork_hangs_nothing),
        TEST_WITHOUT_RUNTIME(a_child_holds_nothing_of_a_load_under_way),
        TEST_WITHOUT_RUNTIME(a_reply_to_another_request_is_not_used)};
    const int failed = cmocka_run_group_tests(on_either, NULL, NULL);
    return test_on_gpu() ? failed : failed + cmocka_run_group_tests(on_cpu, NULL, NULL);
}
