// What the tests add to cmocka's assertions.
#ifndef TEST_ASSERTIONS_H
#define TEST_ASSERTIONS_H

#include <glib.h>
#include <gpuplug/plugin.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Where the macros below expect a call to store its error: ASSERT_OK(plugin_load(..., ERROR)).
extern __thread plugin_error *test_error;
#define ERROR (&test_error)

#define ASSERT_OK(call) test_expect((call), PLUGIN_OK, NULL, #call, __FILE__, __LINE__)

// The call must return `status`, with a message that contains each of the words that follow.
#define ASSERT_FAILS(status, call, ...)                                                            \
    test_expect((call), status, PLUGIN_STRINGS(__VA_ARGS__), #call, __FILE__, __LINE__)

#define ASSERT_CONTAINS(text, words) test_expect_words(text, words, __FILE__, __LINE__)

// In place of cmocka's assert_float_equal(), for which a NaN or an infinity equals any number.
// `tolerance` is a fraction of max(1, |expected|).
#define ASSERT_NEAR(found, expected, tolerance)                                                    \
    test_expect_near(found, expected, tolerance, #found, __FILE__, __LINE__)
#define ASSERT_EQUAL(found, expected) ASSERT_NEAR(found, expected, 0)

// Polls until the condition holds, and fails after a generous time.
#define ASSERT_EVENTUALLY(condition)                                                               \
    for (const gint64 waiting_since = g_get_monotonic_time(); !(condition);)                       \
    test_keep_waiting(waiting_since, #condition, __FILE__, __LINE__)

// A failed assertion jumps out of the test, which it may not do while other threads run. These
// print and count a failure and return false; ASSERT_CHECKS_PASSED() follows the last join.
#define CHECK_OK(call) test_check_status((call), #call, __FILE__, __LINE__)
#define CHECK(condition, ...)                                                                      \
    ((condition) ? true : test_check_failed(__FILE__, __LINE__, __VA_ARGS__))
#define ASSERT_CHECKS_PASSED() assert_int_equal(test_take_failures(), 0)

void test_expect(plugin_status found, plugin_status expected, const char *const *words,
                 const char *call, const char *file, int line);
void test_expect_words(const char *text, const char *words, const char *file, int line);
void test_expect_near(double found, double expected, double tolerance, const char *what,
                      const char *file, int line);
void test_keep_waiting(gint64 since, const char *what, const char *file, int line);
bool test_check_status(plugin_status status, const char *call, const char *file, int line);
bool test_check_failed(const char *file, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);
int test_take_failures(void);

#endif
