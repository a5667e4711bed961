#include "fixture.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct seen_event {
    plugin_event_kind kind;
    char message[];
} seen_event;

static plugin_runtime *context_holder;
static int saved_output, saved_error;

int test_hold_context(G_GNUC_UNUSED void **state) {
    if (test_on_gpu())
        ASSERT_OK(plugin_runtime_create(
            PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU), &context_holder,
            ERROR));
    return 0;
}

int test_release_context(G_GNUC_UNUSED void **state) {
    g_clear_pointer(&context_holder, plugin_runtime_destroy);
    return 0;
}

plugin_runtime *test_runtime(void **state) {
    const test_fixture *fixture = *state;
    return fixture->runtime;
}

static void remember_event(const plugin_event *event, void *user) {
    test_fixture *fixture = user;
    const size_t size = strlen(event->message) + 1;
    seen_event *seen = g_malloc(sizeof *seen + size);
    seen->kind = event->kind;
    memcpy(seen->message, event->message, size);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fixture->lock);
    g_ptr_array_add(fixture->events, seen);
}

static plugin_status start(test_fixture *fixture, const plugin_runtime_options *options) {
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    plugin_runtime_options chosen = options ? *options : (plugin_runtime_options){0};
    chosen.size = sizeof chosen;
    chosen.on_event = remember_event;
    chosen.user = fixture;
    if (chosen.device == PLUGIN_DEVICE_AUTO)
        chosen.device = test_device();
    return plugin_runtime_create(&chosen, &fixture->runtime, ERROR);
}

void test_start(test_fixture *fixture, const plugin_runtime_options *options) {
    ASSERT_OK(start(fixture, options));
}

int test_set_up_without_runtime(void **state) {
    test_fixture *fixture = *state = g_new0(test_fixture, 1);
    fixture->directory = g_dir_make_tmp("gpuplug-test-XXXXXX", NULL);
    fixture->strings = g_ptr_array_new_with_free_func(g_free);
    fixture->events = g_ptr_array_new_with_free_func(g_free);
    g_mutex_init(&fixture->lock);
    return fixture->directory ? 0 : -1;
}

int test_set_up(void **state) {
    if (test_set_up_without_runtime(state) != 0)
        return -1;
    const plugin_status status = start(*state, NULL);
    if (status != PLUGIN_OK)
        test_tear_down(state); // cmocka does not, after a set-up that fails
    ASSERT_OK(status);
    return 0;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

int test_tear_down(void **state) {
    test_fixture *fixture = *state;
    plugin_runtime_destroy(fixture->runtime);
    const int result = nftw(fixture->directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(fixture->directory);
    g_ptr_array_unref(fixture->strings);
    g_ptr_array_unref(fixture->events);
    g_mutex_clear(&fixture->lock);
    g_free(fixture);
    return result;
}

static const char *keep(test_fixture *fixture, char *text) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fixture->lock);
    g_ptr_array_add(fixture->strings, text);
    return text;
}

const char *test_path(test_fixture *fixture, const char *name) {
    return keep(fixture, g_build_filename(fixture->directory, name, NULL));
}

const char *test_write(test_fixture *fixture, const char *name, const char *text) {
    const char *path = test_path(fixture, name);
    g_autofree char *parent = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(parent, 0700), 0);
    assert_true(
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    return path;
}

const char *test_read(test_fixture *fixture, const char *path) {
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        fail_msg("cannot read %s", path);
    return keep(fixture, text);
}

static void send_output_to(int output, int error) {
    assert_int_equal(fflush(NULL), 0);
    assert_int_equal(dup2(output, STDOUT_FILENO), STDOUT_FILENO);
    assert_int_equal(dup2(error, STDERR_FILENO), STDERR_FILENO);
    close(output);
    close(error);
}

void test_capture_output(test_fixture *fixture) {
    const char *path = test_write(fixture, "output", "");
    saved_output = dup(STDOUT_FILENO);
    saved_error = dup(STDERR_FILENO);
    send_output_to(open(path, O_WRONLY | O_APPEND), open(path, O_WRONLY | O_APPEND));
}

const char *test_captured_output(test_fixture *fixture) {
    send_output_to(saved_output, saved_error);
    return test_read(fixture, test_path(fixture, "output"));
}

unsigned test_count_events(test_fixture *fixture, plugin_event_kind kind, const char *words) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fixture->lock);
    unsigned count = 0;
    for (guint i = 0; i < fixture->events->len; i++) {
        const seen_event *seen = fixture->events->pdata[i];
        count += seen->kind == kind && strstr(seen->message, words);
    }
    return count;
}

void test_await_events(test_fixture *fixture, plugin_event_kind kind, const char *words,
                       unsigned count) {
    g_autofree char *what =
        g_strdup_printf("event %u of kind %d with \"%s\"", count, (int)kind, words);
    const gint64 since = g_get_monotonic_time();
    while (test_count_events(fixture, kind, words) < count)
        test_keep_waiting(since, what, __FILE__, __LINE__);
}
