// The life of the worker processes.
#include "common.h"
#include "processes.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// No one compile but an endless one takes this much processor time.
#define STUCK_SECONDS 3.0

static void start_with_workers(test_fixture *fixture, size_t workers) {
    test_start(fixture,
               PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                              .cache_directory = "",
                              .limits = PLUGIN_OPTIONS(plugin_limits, .workers = workers)));
}

static plugin_transaction *many_loads(plugin_runtime *runtime) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    for (int i = 0; i < 12; i++) {
        g_autofree char *name = g_strdup_printf("add%d", i);
        ASSERT_OK(plugin_transaction_load(transaction, name, test_adder(name, i), NULL, ERROR));
    }
    return transaction;
}

// Another thread calls `look` again and again during a commit. Afterwards would be too late: on a
// slow machine, idle workers may have gone by then.
typedef struct observation {
    void (*look)(unsigned *seen);
    unsigned seen;
    int over;
} observation;

static gpointer keep_looking(gpointer data) {
    observation *watch = data;
    while (!g_atomic_int_get(&watch->over)) {
        watch->look(&watch->seen);
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    }
    return NULL;
}

static plugin_status commit_observed(plugin_transaction *transaction, observation *watch) {
    GThread *observer = g_thread_new("observer", keep_looking, watch);
    const plugin_status status = plugin_transaction_commit(transaction, ERROR);
    g_atomic_int_set(&watch->over, 1);
    g_thread_join(observer);
    return status;
}

static void note_most_workers(unsigned *most) {
    const unsigned count = count_workers(getpid());
    *most = MAX(*most, count);
}

// Returns the most workers that there were at once.
static unsigned load_many(plugin_runtime *runtime) {
    observation watch = {.look = note_most_workers};
    ASSERT_OK(commit_observed(many_loads(runtime), &watch));
    note_most_workers(&watch.seen);
    return watch.seen;
}

static void the_pool_grows_to_its_limit_and_shrinks_to_one(void **state) {
    test_fixture *fixture = *state;
    start_with_workers(fixture, 3);
    assert_in_range(load_many(fixture->runtime), 2, 3);
    ASSERT_EVENTUALLY(count_workers(getpid()) <= 1);
    g_usleep(G_TIME_SPAN_SECOND);
    const GPid warm = busy_worker(getpid(), 0);
    assert_int_not_equal(warm, 0);
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
    assert_true(is_alive(warm));
}

static void one_worker_is_enough(void **state) {
    test_fixture *fixture = *state;
    start_with_workers(fixture, 1);
    assert_int_equal(load_many(fixture->runtime), 1);
    assert_int_equal(count_workers(getpid()), 1);
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    assert_int_equal(count_workers(getpid()), 0);
}

static gpointer load_on_thread(gpointer runtime) {
    return GINT_TO_POINTER(plugin_load_source(runtime, "twice", TWICE, NULL, NULL));
}

static void the_thread_that_started_a_worker_may_end(void **state) {
    test_fixture *fixture = *state;
    start_with_workers(fixture, 1);
    gpointer status = g_thread_join(g_thread_new("load", load_on_thread, fixture->runtime));
    assert_int_equal(GPOINTER_TO_INT(status), PLUGIN_OK);
    const GPid worker = busy_worker(getpid(), 0);
    load_many(fixture->runtime);
    assert_true(is_alive(worker));
}

// A process shows as a zombie once its first thread has ended, but keeps its socket until its last
// has. A job that is sent in between counts as killed mid-way.
static gboolean has_ended_whole(GPid child) {
    siginfo_t ended = {0};
    return waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid;
}

static void a_worker_killed_while_idle_costs_nothing(void **state) {
    test_fixture *fixture = *state;
    start_with_workers(fixture, 1);
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
    const GPid worker = busy_worker(getpid(), 0);
    assert_int_not_equal(worker, 0);
    assert_int_equal(kill(worker, SIGKILL), 0);
    ASSERT_EVENTUALLY(has_ended_whole(worker));
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", "// edited\n" TWICE, NULL, ERROR));
}

static void a_worker_does_not_load_the_programs_profiler(void **state) {
    g_setenv("NVTX_INJECTION64_PATH", "absent-profiler.so", TRUE);
    start_with_workers(*state, 1);
    g_unsetenv("NVTX_INJECTION64_PATH");
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", busy_worker(getpid(), 0));
    g_autofree char *environment = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &environment, &size, NULL));
    assert_non_null(memmem(environment, size, "GPUPLUG_TEST_", strlen("GPUPLUG_TEST_")));
    assert_null(memmem(environment, size, "absent-profiler", strlen("absent-profiler")));
}

// A worker's earlier jobs count towards its time, so the first to go may be an idle one.
static void kill_stuck_worker(unsigned *killed) {
    const GPid worker = busy_worker(getpid(), STUCK_SECONDS);
    if (worker && kill(worker, SIGKILL) == 0)
        ++*killed;
}

static void a_worker_killed_in_a_job_costs_one_load(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime *runtime = fixture->runtime;
    ASSERT_OK(plugin_load_source(runtime, "twice", TWICE, NULL, ERROR));
    g_autofree char *source = endless_source();
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(transaction, "endless", source, NULL, ERROR));
    observation killer = {.look = kill_stuck_worker};
    ASSERT_FAILS(PLUGIN_ERROR_TOOLCHAIN, commit_observed(transaction, &killer), "endless");
    assert_true(killer.seen > 0);
    ASSERT_EQUAL(test_apply(runtime, "twice", 4), 8);
    ASSERT_OK(plugin_load_source(runtime, "endless",
                                 "__device__ float endless(float x) { return -x; }", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "endless", 4), -4);
}

static void workers_do_not_outlive_a_killed_program(void **state) {
    test_fixture *fixture = *state;
    g_autofree char *source = endless_source();
    const loader process = loader_start(NULL, "", test_write(fixture, "endless.cu", source));
    ASSERT_EVENTUALLY(busy_worker(process.pid, STUCK_SECONDS));
    g_autoptr(GArray) workers = workers_of(process.pid);
    assert_int_equal(kill(process.pid, SIGKILL), 0);
    g_free(loader_finish(process));
    for (guint i = 0; i < workers->len; i++)
        ASSERT_EVENTUALLY(!is_alive(g_array_index(workers, GPid, i)));
}

static void an_interrupt_to_the_group_does_not_end_a_compile(void **state) {
    test_fixture *fixture = *state;
    const loader process = loader_start(
        NULL, "", test_write(fixture, "twice.cu", "#include <cuda/std/cmath>\n" TWICE));
    ASSERT_EVENTUALLY(busy_worker(process.pid, 0.1));
    unsigned interrupts = 0;
    for (; is_alive(process.pid); interrupts++) {
        kill(-process.pid, SIGINT);
        g_usleep(20 * G_TIME_SPAN_MILLISECOND);
    }
    g_autofree char *result = loader_finish(process);
    assert_string_equal(result, "compiled");
    assert_true(interrupts > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(the_pool_grows_to_its_limit_and_shrinks_to_one),
        TEST_WITHOUT_RUNTIME(one_worker_is_enough),
        TEST_WITHOUT_RUNTIME(the_thread_that_started_a_worker_may_end),
        TEST_WITHOUT_RUNTIME(a_worker_killed_while_idle_costs_nothing),
        TEST_WITHOUT_RUNTIME(a_worker_does_not_load_the_programs_profiler),
        TEST(a_worker_killed_in_a_job_costs_one_load),
        TEST_WITHOUT_RUNTIME(workers_do_not_outlive_a_killed_program),
        TEST_WITHOUT_RUNTIME(an_interrupt_to_the_group_does_not_end_a_compile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
