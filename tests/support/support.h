// What the cmocka suites share. It uses the public API only.
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <glib.h>
#include <gpuplug/plugin.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Where the macros below expect a call to store its error: ASSERT_OK(plugin_load(..., ERROR)).
extern _Thread_local plugin_error *test_error;
#define ERROR (&test_error)

#define ASSERT_OK(call) test_expect((call), PLUGIN_OK, NULL, #call, __FILE__, __LINE__)

// The call must return `status`, with a message that contains each of the words that follow.
#define ASSERT_FAILS(status, call, ...)                                                            \
    test_expect((call), status, PLUGIN_STRINGS(__VA_ARGS__), #call, __FILE__, __LINE__)

#define ASSERT_CONTAINS(text, words) test_expect_words(text, words, __FILE__, __LINE__)

void test_expect(plugin_status found, plugin_status expected, const char *const *words,
                 const char *call, const char *file, int line);
void test_expect_words(const char *text, const char *words, const char *file, int line);

// The device that this run is for: the GPU if $GPUPLUG_TEST_DEVICE is "gpu", and otherwise the CPU.
plugin_device test_device(void);

// For the start of main(). If the run is for a GPU and there is none, it exits with 77, which is a
// skip; or with 1 if $GPUPLUG_REQUIRE_GPU is set.
void test_begin(void);

// A runtime on test_device(), a scratch directory, and the events so far.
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

// Replaces the fixture's runtime. `options` may be NULL; its callback is replaced, and so is its
// device if that is AUTO.
void test_start(test_fixture *fixture, const plugin_runtime_options *options);

// A path in the scratch directory, owned by the fixture.
const char *test_path(test_fixture *fixture, const char *name);

// Writes a file there by rename, making its directories, and returns its path.
const char *test_write(test_fixture *fixture, const char *name, const char *text);

// How many events of this kind have had `words` in their message.
unsigned test_count_events(test_fixture *fixture, plugin_event_kind kind, const char *words);

// Waits until there are `count` such events, and fails after a generous time.
void test_await_events(test_fixture *fixture, plugin_event_kind kind, const char *words,
                       unsigned count);

// A copy of `host` on the runtime's device, for plugin_free().
void *test_upload(plugin_runtime *runtime, const void *host, size_t bytes);
void test_download(plugin_runtime *runtime, void *host, const void *device, size_t bytes);

// The float(float) called `name`, applied to `x` by plugin_map().
float test_apply(plugin_runtime *runtime, const char *name, float x);

#endif
