// Whatever happens to the cache's directory costs speed, and nothing else.
#include "common.h"
#include "processes.h"

#include <sys/stat.h>

static void collect_files(const char *directory, GPtrArray *files) {
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            collect_files(path, files);
        else
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
}

static GPtrArray *cache_files(test_fixture *fixture) {
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    collect_files(own_cache(fixture), files);
    return files;
}

static size_t bytes_on_disk(test_fixture *fixture) {
    g_autoptr(GPtrArray) files = cache_files(fixture);
    size_t bytes = 0;
    struct stat status;
    for (guint i = 0; i < files->len; i++)
        if (stat(files->pdata[i], &status) == 0)
            bytes += (size_t)status.st_size;
    return bytes;
}

// Whether a new runtime finds the plugin in the cache. Its result must be right either way.
static bool load_twice(test_fixture *fixture) {
    restart(fixture, PLUGIN_DEVICE_CPU);
    ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
    ASSERT_EQUAL(test_apply(fixture->runtime, "twice", 4), 8);
    return was_cached(fixture->runtime, "twice");
}

typedef enum damage { FLIP_FIRST, FLIP_MIDDLE, FLIP_LAST, HALVE, EMPTY, DAMAGE_KINDS } damage;

static void damage_file(const char *path, damage kind) {
    g_autofree char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    if (size == 0)
        return;
    if (kind == HALVE || kind == EMPTY)
        size = kind == HALVE ? size / 2 : 0;
    else
        bytes[kind == FLIP_FIRST ? 0 : kind == FLIP_MIDDLE ? size / 2 : size - 1] ^= 1;
    assert_true(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT,
                                         0600, NULL));
}

static void damage_is_a_miss_and_is_mended(void **state) {
    test_fixture *fixture = *state;
    assert_false(load_twice(fixture));
    for (damage kind = 0; kind < DAMAGE_KINDS; kind++) {
        g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
        g_autoptr(GPtrArray) files = cache_files(fixture);
        for (guint i = 0; i < files->len; i++)
            damage_file(files->pdata[i], kind);
        assert_false(load_twice(fixture));
        assert_true(load_twice(fixture));
    }
}

static void stays_within_its_size(void **state) {
    test_fixture *fixture = *state;
    const size_t limit = (size_t)1 << 20, plugins = 24;
    const plugin_runtime_options *options = PLUGIN_OPTIONS(
        plugin_runtime_options, .device = PLUGIN_DEVICE_NONE, .cache_directory = own_cache(fixture),
        .limits = PLUGIN_OPTIONS(plugin_limits, .cache_bytes = limit));
    test_start(fixture, options);
    g_autofree char *source = NULL;
    for (size_t i = 1; i <= plugins; i++) {
        g_free(source);
        source = g_strdup_printf("__device__ float table[25000] = {%zu};\n"
                                 "__device__ float big(float x) { return table[(int)x]; }\n",
                                 i);
        ASSERT_OK(plugin_load_source(fixture->runtime, "big", source, NULL, ERROR));
    }
    g_clear_pointer(&fixture->runtime, plugin_runtime_destroy);
    assert_in_range(bytes_on_disk(fixture), 1, limit);
    test_start(fixture, options);
    ASSERT_OK(plugin_load_source(fixture->runtime, "big", source, NULL, ERROR));
    assert_true(was_cached(fixture->runtime, "big"));
}

static void one_of_several_processes_compiles(void **state) {
    test_fixture *fixture = *state;
    const char *path = test_write(fixture, "twice.cu", "#include <cuda/std/limits>\n" TWICE);
    loader loaders[4];
    for (size_t i = 0; i < G_N_ELEMENTS(loaders); i++)
        loaders[i] = loader_start(NULL, own_cache(fixture), path);
    unsigned compiled = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(loaders); i++) {
        g_autofree char *result = loader_finish(loaders[i]);
        if (g_str_equal(result, "compiled"))
            compiled++;
        else
            assert_string_equal(result, "cached");
    }
    assert_int_equal(compiled, 1);
}

// Permissions do not stop root, so this mounts a file system that only the loader sees.
static void load_on_mount(test_fixture *fixture, const char *mount_options) {
    const char *cache = own_cache(fixture);
    assert_int_equal(mkdir(cache, 0700), 0);
    const char *script = "unshare -rm mount -t tmpfs tmpfs \"$2\" || { echo unavailable; exit; }\n"
                         "exec unshare -rm sh -c 'mount -t tmpfs -o \"$0\" tmpfs \"$2\" || exit\n"
                         "  head -c 1M /dev/zero 2>/dev/null >\"$2/filler\"\n"
                         "  exec \"$@\"' \"$0\" \"$@\"";
    g_autofree char *result =
        loader_finish(loader_start(PLUGIN_STRINGS("sh", "-c", script, mount_options), cache,
                                   test_write(fixture, "twice.cu", TWICE)));
    if (g_str_equal(result, "unavailable")) {
        g_clear_pointer(&result, g_free);
        skip();
    }
    assert_string_equal(result, "compiled");
}

static void a_full_disk_only_costs_speed(void **state) {
    load_on_mount(*state, "size=4k,mode=700");
}

static void a_read_only_disk_only_costs_speed(void **state) {
    load_on_mount(*state, "ro,mode=700");
}

static void a_file_in_its_place_only_costs_speed(void **state) {
    test_fixture *fixture = *state;
    const char *path = test_write(fixture, "cache", "notes");
    assert_false(load_twice(fixture));
    assert_string_equal(test_read(fixture, path), "notes");
}

static void a_directory_that_others_can_write_is_not_used(void **state) {
    test_fixture *fixture = *state;
    assert_false(load_twice(fixture));
    const size_t bytes = bytes_on_disk(fixture);
    const mode_t modes[] = {0707, 0770};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        assert_int_equal(chmod(own_cache(fixture), modes[i]), 0);
        assert_false(load_twice(fixture));
        ASSERT_OK(plugin_load_source(fixture->runtime, "twice", "// edited\n" TWICE, NULL, ERROR));
        assert_int_equal(bytes_on_disk(fixture), bytes);
        g_autoptr(plugin_cache_info) info = plugin_cache_inspect(own_cache(fixture));
        ASSERT_CONTAINS(info->problem, "write");
    }
    assert_true(test_count_events(fixture, PLUGIN_EVENT_WARNING, own_cache(fixture)) > 0);
    assert_int_equal(chmod(own_cache(fixture), 0700), 0);
    assert_true(load_twice(fixture));
}

static void can_be_turned_off(void **state) {
    test_fixture *fixture = *state;
    for (int pass = 0; pass < 2; pass++) {
        test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                           .cache_directory = ""));
        ASSERT_OK(plugin_load_source(fixture->runtime, "twice", TWICE, NULL, ERROR));
        assert_false(was_cached(fixture->runtime, "twice"));
    }
}

static size_t count_entries(test_fixture *fixture) {
    g_autoptr(plugin_cache_info) info = plugin_cache_inspect(own_cache(fixture));
    assert_null(info->problem);
    assert_int_equal(info->bytes > 0, info->entries > 0);
    return info->entries;
}

static void clearing_removes_only_its_entries(void **state) {
    test_fixture *fixture = *state;
    assert_false(load_twice(fixture));
    const char *notes = test_write(fixture, "cache/notes.txt", "mine");
    assert_true(count_entries(fixture) > 0);
    ASSERT_OK(plugin_cache_clear(own_cache(fixture), ERROR));
    assert_int_equal(count_entries(fixture), 0);
    assert_true(g_file_test(notes, G_FILE_TEST_EXISTS));
    ASSERT_EQUAL(test_apply(fixture->runtime, "twice", 1), 2);
    assert_false(load_twice(fixture));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(damage_is_a_miss_and_is_mended),
        TEST_WITHOUT_RUNTIME(stays_within_its_size),
        TEST_WITHOUT_RUNTIME(one_of_several_processes_compiles),
        TEST_WITHOUT_RUNTIME(a_full_disk_only_costs_speed),
        TEST_WITHOUT_RUNTIME(a_read_only_disk_only_costs_speed),
        TEST_WITHOUT_RUNTIME(a_file_in_its_place_only_costs_speed),
        TEST_WITHOUT_RUNTIME(a_directory_that_others_can_write_is_not_used),
        TEST_WITHOUT_RUNTIME(can_be_turned_off),
        TEST_WITHOUT_RUNTIME(clearing_removes_only_its_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
