#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Thread_local plugin_error *test_error;

typedef struct seen_event {
    plugin_event_kind kind;
    char message[];
} seen_event;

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

plugin_device test_device(void) {
    return g_strcmp0(g_getenv("GPUPLUG_TEST_DEVICE"), "gpu") == 0 ? PLUGIN_DEVICE_GPU
                                                                  : PLUGIN_DEVICE_CPU;
}

void test_begin(void) {
    if (test_device() != PLUGIN_DEVICE_GPU)
        return;
    plugin_system *system = plugin_system_inspect();
    const gboolean usable = !system->driver_problem;
    if (!usable)
        printf("this test needs a GPU: %s\n", system->driver_problem);
    plugin_system_free(system);
    if (!usable)
        exit(g_getenv("GPUPLUG_REQUIRE_GPU") ? 1 : 77);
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

void test_start(test_fixture *fixture, const plugin_runtime_options *options) {
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    plugin_runtime_options chosen = options ? *options : (plugin_runtime_options){0};
    chosen.size = sizeof chosen;
    chosen.on_event = remember_event;
    chosen.user = fixture;
    if (chosen.device == PLUGIN_DEVICE_AUTO)
        chosen.device = test_device();
    ASSERT_OK(plugin_runtime_create(&chosen, &fixture->runtime, ERROR));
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
    const int result = test_set_up_without_runtime(state);
    test_start(*state, NULL);
    return result;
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

const char *test_path(test_fixture *fixture, const char *name) {
    char *path = g_build_filename(fixture->directory, name, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fixture->lock);
    g_ptr_array_add(fixture->strings, path);
    return path;
}

const char *test_write(test_fixture *fixture, const char *name, const char *text) {
    const char *path = test_path(fixture, name);
    g_autofree char *parent = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(parent, 0700), 0);
    assert_true(
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
    return path;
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
    const gint64 deadline = g_get_monotonic_time() + 120 * G_TIME_SPAN_SECOND;
    while (test_count_events(fixture, kind, words) < count) {
        if (g_get_monotonic_time() > deadline)
            fail_msg("event %u of kind %d with \"%s\" never came", count, (int)kind, words);
        g_usleep(2 * G_TIME_SPAN_MILLISECOND);
    }
}

void *test_upload(plugin_runtime *runtime, const void *host, size_t bytes) {
    void *device = NULL;
    ASSERT_OK(plugin_allocate(runtime, bytes, &device, ERROR));
    ASSERT_OK(plugin_copy(runtime, device, host, bytes, NULL, ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    return device;
}

void test_download(plugin_runtime *runtime, void *host, const void *device, size_t bytes) {
    ASSERT_OK(plugin_copy(runtime, host, device, bytes, NULL, ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
}

float test_apply(plugin_runtime *runtime, const char *name, float x) {
    plugin_slot slot = 0;
    ASSERT_OK(plugin_lookup(runtime, name, &slot, ERROR));
    float *value = test_upload(runtime, &x, sizeof x);
    ASSERT_OK(plugin_map(runtime, slot, value, value, 1, NULL, ERROR));
    test_download(runtime, &x, value, sizeof x);
    plugin_free(runtime, value);
    return x;
}
