#include "helpers.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

static plugin_runtime *context_holder;
static int failures;
static int saved_output, saved_error;

int test_hold_context(G_GNUC_UNUSED void **state) {
    if (test_device() == PLUGIN_DEVICE_GPU)
        ASSERT_OK(plugin_runtime_create(
            PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU), &context_holder,
            ERROR));
    return 0;
}

int test_release_context(G_GNUC_UNUSED void **state) {
    g_clear_pointer(&context_holder, plugin_runtime_destroy);
    return 0;
}

void test_expect_near(double found, double expected, double tolerance, const char *what,
                      const char *file, int line) {
    if (found == expected || fabs(found - expected) <= tolerance * fmax(1, fabs(expected)))
        return;
    print_error("%s\nis %.17g, not %.17g\n", what, found, expected);
    _fail(file, line);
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
    g_autoptr(plugin_error) error = g_steal_pointer(&test_error);
    return status == PLUGIN_OK ||
           test_check_failed(file, line, "%s\nreturned %s:\n%s", call, plugin_status_name(status),
                             plugin_error_message(error));
}

int test_take_failures(void) {
    const int count = g_atomic_int_get(&failures);
    g_atomic_int_set(&failures, 0);
    return count;
}

size_t test_amount(size_t usual, size_t reduced) {
    return g_getenv("GPUPLUG_TEST_SANITIZER") ? reduced : usual;
}

static void send_output_to(int output, int error) {
    assert_int_equal(fflush(NULL), 0);
    assert_int_equal(dup2(output, STDOUT_FILENO), STDOUT_FILENO);
    assert_int_equal(dup2(error, STDERR_FILENO), STDERR_FILENO);
    close(output);
    close(error);
}

void test_skip_under_sanitizer(void) {
    if (test_amount(false, true))
        skip();
}

void test_capture_output(test_fixture *fixture) {
    const char *path = test_write(fixture, "output", "");
    saved_output = dup(STDOUT_FILENO);
    saved_error = dup(STDERR_FILENO);
    send_output_to(open(path, O_WRONLY | O_APPEND), open(path, O_WRONLY | O_APPEND));
}

char *test_captured_output(test_fixture *fixture) {
    send_output_to(saved_output, saved_error);
    char *text = NULL;
    assert_true(g_file_get_contents(test_path(fixture, "output"), &text, NULL, NULL));
    return text;
}

unsigned test_setting(const char *variable, unsigned otherwise) {
    const char *text = g_getenv(variable);
    return text ? (unsigned)g_ascii_strtoull(text, NULL, 10) : otherwise;
}

plugin_runtime *test_runtime(void **state) {
    const test_fixture *fixture = *state;
    return fixture->runtime;
}

const char *test_path_under(const char *root_variable, const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(g_getenv(root_variable), folder, name, NULL);
    return g_intern_string(path);
}

const char *test_input(const char *name) {
    return test_path_under("GPUPLUG_TEST_SOURCE", "tests/jit/api/inputs", name);
}

const char *test_built_input(const char *name) {
    return test_path_under("GPUPLUG_TEST_BUILD", "tests/jit/api", name);
}

const char *test_adder(const char *name, int amount) {
    g_autofree char *source =
        g_strdup_printf("__device__ float %s(float x) { return x + %d; }\n", name, amount);
    return g_intern_string(source);
}

void test_load_adder(plugin_runtime *runtime, const char *name, int amount) {
    ASSERT_OK(plugin_load_source(runtime, name, test_adder(name, amount), NULL, ERROR));
}

void test_load_version(plugin_runtime *runtime, const char *input, int version) {
    g_autofree char *text = g_strdup_printf("%d", version);
    ASSERT_OK(plugin_load(runtime, test_input(input),
                          LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", text})), ERROR));
}

plugin_slot test_slot(plugin_runtime *runtime, const char *name) {
    plugin_slot slot = 0;
    ASSERT_OK(plugin_lookup(runtime, name, &slot, ERROR));
    return slot;
}

plugin_kernel *test_kernel(plugin_runtime *runtime, const char *name) {
    plugin_kernel *kernel = NULL;
    ASSERT_OK(plugin_kernel_get(runtime, name, &kernel, ERROR));
    return kernel;
}

double test_number(plugin_runtime *runtime, const char *name) {
    double number = NAN;
    ASSERT_OK(plugin_get_numbers(runtime, name, &number, 1, NULL, ERROR));
    return number;
}

const plugin_slot_info *test_slot_info(const plugin_slot_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++) {
        if (g_str_equal(list->slots[i]->name, name))
            return list->slots[i];
    }
    fail_msg("the slot %s is not listed", name);
    g_assert_not_reached();
}

const plugin_info *test_plugin_info(const plugin_report *report, const char *name) {
    for (size_t i = 0; i < report->plugin_count; i++) {
        if (g_str_equal(report->plugins[i]->name, name))
            return report->plugins[i];
    }
    fail_msg("the plugin %s is not reported", name);
    g_assert_not_reached();
}

plugin_slot_list *test_list(plugin_runtime *runtime, const char *interface) {
    plugin_slot_list *list = NULL;
    ASSERT_OK(plugin_list(runtime, interface, &list, ERROR));
    return list;
}

uint64_t test_generation(plugin_runtime *runtime) {
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    return report->generation;
}

plugin_status test_launch(plugin_kernel *kernel, unsigned blocks, unsigned threads,
                          plugin_stream stream, void *const *arguments, plugin_error **error) {
    return plugin_launch(kernel,
                         PLUGIN_OPTIONS(plugin_launch_config, .grid = {blocks}, .block = {threads},
                                        .stream = stream),
                         arguments, error);
}

float test_run_kernel(plugin_runtime *runtime, const char *name, float x) {
    plugin_kernel *kernel = test_kernel(runtime, name);
    float *value = test_upload(runtime, &x, sizeof x);
    ASSERT_OK(test_launch(kernel, 1, 1, NULL, ARGUMENTS(&value), ERROR));
    test_download(runtime, &x, value, sizeof x);
    plugin_free(runtime, value);
    return x;
}
