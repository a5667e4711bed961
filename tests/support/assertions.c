#include "assertions.h"

#include <math.h>
#include <string.h>

_Thread_local plugin_error *test_error;
static int failures;

void test_expect_words(const char *text, const char *words, const char *file, int line) {
    if (text && strstr(text, words))
        return;
    print_error("expected \"%s\" in:\n%s\n", words, text ? text : "(null)");
    _fail(file, line);
}

void test_expect(plugin_status found, plugin_status expected, const char *const *words,
                 const char *call, const char *file, int line) {
    g_autofree char *message = g_strdup(plugin_error_message(test_error));
    g_clear_pointer(&test_error, plugin_error_free);
    if (found != expected) {
        print_error("%s\nreturned %s, not %s:\n%s\n", call, plugin_status_name(found),
                    plugin_status_name(expected), message);
        _fail(file, line);
    }
    for (; words && *words; words++)
        test_expect_words(message, *words, file, line);
}

void test_expect_near(double found, double expected, double tolerance, const char *what,
                      const char *file, int line) {
    if (found == expected || fabs(found - expected) <= tolerance * fmax(1, fabs(expected)))
        return;
    print_error("%s\nis %.17g, not %.17g\n", what, found, expected);
    _fail(file, line);
}

void test_keep_waiting(gint64 since, const char *what, const char *file, int line) {
    if (g_get_monotonic_time() - since > 2 * G_TIME_SPAN_MINUTE) {
        print_error("waited in vain for: %s\n", what);
        _fail(file, line);
    }
    g_usleep(2 * G_TIME_SPAN_MILLISECOND);
}

bool test_check_failed(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_printerr("%s:%d: %s\n", file, line, message);
    g_atomic_int_inc(&failures);
    return false;
}

bool test_check_status(plugin_status status, const char *call, const char *file, int line) {
    if (status != PLUGIN_OK)
        test_check_failed(file, line, "%s\nreturned %s:\n%s", call, plugin_status_name(status),
                          plugin_error_message(test_error));
    g_clear_pointer(&test_error, plugin_error_free);
    return status == PLUGIN_OK;
}

int test_take_failures(void) {
    const int count = g_atomic_int_get(&failures);
    g_atomic_int_set(&failures, 0);
    return count;
}
