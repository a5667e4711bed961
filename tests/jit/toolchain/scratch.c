// The helpers' directories: deleted from under them, and left behind by a kill.
#include "common.h"
#include "processes.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// $TMPDIR, for this program and those that it starts.
static char temporary[] = "/tmp/gpuplug-test-XXXXXX";

static size_t count_directories(void) {
    g_autofree char *pattern = g_build_filename(temporary, "*", "log", NULL);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void shell(const char *command) {
    const char *const words[] = {"/bin/sh", "-c", command, NULL};
    int status = -1;
    assert_true(g_spawn_sync(temporary, (char **)words, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL,
                             NULL, &status, NULL));
    assert_int_equal(status, 0);
}

static void start_uncached(test_fixture *fixture) {
    test_start(fixture,
               PLUGIN_OPTIONS(plugin_runtime_options, .cache_directory = "",
                              .limits = PLUGIN_OPTIONS(plugin_limits, .compile_ms = 60000)));
}

static void an_idle_workers_files_may_be_deleted(void **state) {
    test_fixture *fixture = *state;
    start_uncached(fixture);
    int amount = 0;
    for (const char *const *cleaner =
             PLUGIN_STRINGS("rm */log", "rm -r \"$(dirname */log)\"", "rm -r */gpuplug-include");
         *cleaner; cleaner++) {
        shell(*cleaner);
        test_load_adder(fixture->runtime, "add", ++amount);
        ASSERT_EQUAL(test_apply(fixture->runtime, "add", 0), amount);
    }
}

// The host compiler runs in its worker's directory, so a script in its place can strike mid-job.
static void compile_after(test_fixture *fixture, const char *command) {
    g_autofree char *script = g_strdup_printf("#!/bin/sh\n%s\nexec c++ \"$@\"\n", command);
    use_as_compiler(fixture, script);
}

static void a_job_that_loses_its_files_is_run_again(void **state) {
    test_fixture *fixture = *state;
    start_uncached(fixture);
    compile_after(fixture, "mkdir \"$0.once\" && rm -r \"$TMPDIR\"");
    test_load_adder(fixture->runtime, "add", 1);
    compile_after(fixture, "mkdir \"$0.twice\" && rm -r gpuplug-include");
    test_load_adder(fixture->runtime, "add", 2);
    ASSERT_EQUAL(test_apply(fixture->runtime, "add", 0), 2);
    compile_after(fixture, "rm -r \"$TMPDIR\"");
    ASSERT_FAILS(PLUGIN_ERROR_SYSTEM,
                 plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR), "deleting",
                 "TMPDIR");
}

// A trial's worker has its directory inside the trial's.
static void a_trial_that_loses_its_directory_is_run_again(void **state) {
    test_fixture *fixture = *state;
    start_uncached(fixture);
    compile_after(fixture,
                  "[ -f ../log ] && mkdir \"$0.once\" && rm -r \"$(dirname \"$TMPDIR\")\"");
    const plugin_check checks[] = {{.call = "twice", .with = "4", .expect = "8"}, {0}};
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, LOAD_OPTIONS(.checks = checks),
                                 ERROR));
    assert_true(g_file_test(test_path(fixture, "c++.once"), G_FILE_TEST_IS_DIR));
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    assert_int_equal(count_directories(), 0);
}

static loader start_stuck_program(test_fixture *fixture, GPid *worker) {
    g_autofree char *source = endless_source();
    const loader process = loader_start(NULL, "", test_write(fixture, "endless.cu", source));
    ASSERT_EVENTUALLY((*worker = busy_worker(process.pid, 0.1)) != 0);
    return process;
}

static void a_killed_programs_directories_go_at_once(void **state) {
    GPid worker = 0;
    const loader process = start_stuck_program(*state, &worker);
    assert_int_equal(count_directories(), 1);
    assert_int_equal(kill(process.pid, SIGKILL), 0);
    g_free(loader_finish(process));
    ASSERT_EVENTUALLY(!is_alive(worker));
    shell("[ \"$(echo *.scratch)\" = '*.scratch' ]");
}

static void the_next_runtime_removes_only_what_is_abandoned(void **state) {
    test_fixture *fixture = *state;
    start_uncached(fixture);
    GPid worker = 0;
    const loader process = start_stuck_program(fixture, &worker);
    assert_int_equal(kill(process.pid, SIGSTOP), 0);
    assert_int_equal(kill(-worker, SIGKILL), 0);
    assert_int_equal(kill(process.pid, SIGKILL), 0);
    g_free(loader_finish(process));
    shell("touch -d yesterday gpuplug-twin-0-abcdef; touch gpuplug-twin-1-abcdef");
    assert_int_equal(count_directories(), 2);
    // The lock goes with the worker's last thread.
    ASSERT_EVENTUALLY((plugin_system_free(plugin_system_inspect()), count_directories() < 2));
    assert_int_equal(count_directories(), 1);
    shell("[ ! -e gpuplug-twin-0-abcdef ] && rm gpuplug-twin-1-abcdef");
}

int main(void) {
    if (!mkdtemp(temporary) || setenv("TMPDIR", temporary, 1) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        CASE(an_idle_workers_files_may_be_deleted),
        CASE(a_job_that_loses_its_files_is_run_again),
        CASE(a_trial_that_loses_its_directory_is_run_again),
        CASE(a_killed_programs_directories_go_at_once),
        CASE(the_next_runtime_removes_only_what_is_abandoned),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed + (rmdir(temporary) != 0); // nothing may be left
}
