// What the black-box suites in tests/jit/api and tests/gpu add to tests/support.
#ifndef TEST_HELPERS_H
#define TEST_HELPERS_H

#include "support.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_report, plugin_report_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_slot_list, plugin_slot_list_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_error, plugin_error_free)

// The body of main(). One runtime outlives the tests, so that a GPU's context starts only once.
#define RUN_TESTS(tests)                                                                           \
    (test_begin(), cmocka_run_group_tests(tests, test_hold_context, test_release_context))
int test_hold_context(void **state);
int test_release_context(void **state);

#define LOAD_OPTIONS(...) PLUGIN_OPTIONS(plugin_load_options, __VA_ARGS__)
#define ARGUMENTS(...) ((void *const[]){__VA_ARGS__})

// `tolerance` is a fraction of max(1, |expected|).
#define ASSERT_NEAR(found, expected, tolerance)                                                    \
    test_expect_near(found, expected, tolerance, #found, __FILE__, __LINE__)
#define ASSERT_EQUAL(found, expected)                                                              \
    test_expect_near(found, expected, 0, #found, __FILE__, __LINE__)
void test_expect_near(double found, double expected, double tolerance, const char *what,
                      const char *file, int line);

// A failed assertion jumps out of the test, which it may not do while other threads run. These
// print and count a failure and return false; ASSERT_CHECKS_PASSED() follows the last join.
#define CHECK_OK(call) test_check_status((call), #call, __FILE__, __LINE__)
#define CHECK(condition, ...)                                                                      \
    ((condition) ? true : test_check_failed(__FILE__, __LINE__, __VA_ARGS__))
#define ASSERT_CHECKS_PASSED() assert_int_equal(test_take_failures(), 0)
bool test_check_status(plugin_status status, const char *call, const char *file, int line);
bool test_check_failed(const char *file, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);
int test_take_failures(void);

// `usual`, or `reduced` if $GPUPLUG_TEST_SANITIZER says that compute-sanitizer slows the run.
size_t test_amount(size_t usual, size_t reduced);

// Skips the test under compute-sanitizer, which keeps it from doing what it sets out to.
void test_skip_under_sanitizer(void);

// Sends standard output and error to a file, until the second call returns what it then holds.
void test_capture_output(test_fixture *fixture);
char *test_captured_output(test_fixture *fixture);

// The number in an environment variable.
unsigned test_setting(const char *variable, unsigned otherwise);

plugin_runtime *test_runtime(void **state);

// A path below the directory that an environment variable names. Static.
const char *test_path_under(const char *root_variable, const char *folder, const char *name);

// The path of a file in tests/jit/api/inputs, or of one that the build made from them. Static.
const char *test_input(const char *name);
const char *test_built_input(const char *name);

// The source of a float(float) called `name` that adds `amount`. Static.
const char *test_adder(const char *name, int amount);
void test_load_adder(plugin_runtime *runtime, const char *name, int amount);

// Loads a file of tests/jit/api/inputs with the macro VERSION defined.
void test_load_version(plugin_runtime *runtime, const char *input, int version);

// These fail the test if there is no such thing.
plugin_slot test_slot(plugin_runtime *runtime, const char *name);
plugin_kernel *test_kernel(plugin_runtime *runtime, const char *name);
double test_number(plugin_runtime *runtime, const char *name);
const plugin_slot_info *test_slot_info(const plugin_slot_list *list, const char *name);
const plugin_info *test_plugin_info(const plugin_report *report, const char *name);

plugin_slot_list *test_list(plugin_runtime *runtime, const char *interface);
uint64_t test_generation(plugin_runtime *runtime);

// A launch in one dimension.
plugin_status test_launch(plugin_kernel *kernel, unsigned blocks, unsigned threads,
                          plugin_stream stream, void *const *arguments, plugin_error **error);

// Runs one thread of a kernel that takes a `float *`, on `x`, and returns what it leaves there.
float test_run_kernel(plugin_runtime *runtime, const char *name, float x);

#endif
