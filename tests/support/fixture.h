// What each test starts with: a runtime on test_device(), a scratch directory, and the events.
#ifndef TEST_FIXTURE_H
#define TEST_FIXTURE_H

#include "assertions.h"
#include "environment.h"

typedef struct test_fixture {
    plugin_runtime *runtime;
    char *directory;
    GPtrArray *strings;
    GPtrArray *events;
    GMutex lock;
} test_fixture;

int test_set_up(void **state);
int test_set_up_without_runtime(void **state);
int test_tear_down(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, test_set_up, test_tear_down)
#define TEST_WITHOUT_RUNTIME(function)                                                             \
    cmocka_unit_test_setup_teardown(function, test_set_up_without_runtime, test_tear_down)

// The body of main(). One runtime outlives the tests, so that a GPU's context starts only once.
#define RUN_TESTS(tests)                                                                           \
    (test_begin(), cmocka_run_group_tests(tests, test_hold_context, test_release_context))
int test_hold_context(void **state);
int test_release_context(void **state);

plugin_runtime *test_runtime(void **state);

// Replaces the fixture's runtime. `options` may be NULL; its callback is replaced, and so is its
// device if that is AUTO.
void test_start(test_fixture *fixture, const plugin_runtime_options *options);

// A path in the scratch directory, owned by the fixture.
const char *test_path(test_fixture *fixture, const char *name);

// Writes a file there by rename, making its directories, and returns its path.
const char *test_write(test_fixture *fixture, const char *name, const char *text);

// The text of any file, owned by the fixture.
const char *test_read(test_fixture *fixture, const char *path);

// Sends standard output and error to a file, until the second call returns what it then holds,
// owned by the fixture.
void test_capture_output(test_fixture *fixture);
const char *test_captured_output(test_fixture *fixture);

// How many events of this kind have had `words` in their message.
unsigned test_count_events(test_fixture *fixture, plugin_event_kind kind, const char *words);

// Waits until there are `count` such events, and fails after a generous time.
void test_await_events(test_fixture *fixture, plugin_event_kind kind, const char *words,
                       unsigned count);

#endif
