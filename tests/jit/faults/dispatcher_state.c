// What becomes of a dispatcher's variables when its files are edited, and come and go.
#include "scene.h"

static plugin_runtime *start(void **state) {
    fake_reset();
    test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_GPU});
    return test_runtime(state);
}

static void finish(void **state) {
    g_clear_pointer(&((test_fixture *)*state)->runtime, plugin_runtime_destroy);
    expect_nothing_live("the test");
}

static void load(plugin_runtime *runtime, const char *name, const char *source) {
    ASSERT_OK(plugin_load_dispatcher_source(runtime, name, source, NULL, ERROR));
}

static void *address_of(plugin_runtime *runtime, const char *name) {
    void *address = NULL;
    ASSERT_OK(plugin_variable_address(runtime, name, &address, NULL, ERROR));
    return address;
}

static void load_sharer(plugin_runtime *runtime, const char *name, const char *definition) {
    g_autofree char *source = g_strdup_printf(
        "inline __device__ %s;\n__global__ void %s(const void **p) { *p = &common; }\n", definition,
        name);
    load(runtime, name, source);
}

static void a_constant_of_two_files_follows_their_edits(void **state) {
    plugin_runtime *runtime = start(state);
    load_sharer(runtime, "first", "const int common = 1");
    load_sharer(runtime, "second", "const int common = 1");
    load_sharer(runtime, "first", "const int common = 2");
    load_sharer(runtime, "second", "const int common = 2");
    ASSERT_EQUAL(test_number(runtime, "second/common"), 2);

    load_sharer(runtime, "second", "const int common = 3");
    ASSERT_OK(plugin_unload(runtime, "first", ERROR));
    ASSERT_EQUAL(test_number(runtime, "common"), 3);
    finish(state);
}

static void a_variable_of_two_files_is_kept_until_its_type_changes(void **state) {
    plugin_runtime *runtime = start(state);
    load_sharer(runtime, "first", "int common = 1");
    *(int *)address_of(runtime, "common") = 7;
    load_sharer(runtime, "second", "int common = 1");
    load_sharer(runtime, "first", "int common = 2");
    ASSERT_EQUAL(test_number(runtime, "second/common"), 7);

    load_sharer(runtime, "first", "float common = 1.5f");
    load_sharer(runtime, "second", "float common = 1.5f");
    ASSERT_EQUAL(test_number(runtime, "first/common"), 1.5);
    finish(state);
}

int main(void) {
    fake_reset();
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(a_constant_of_two_files_follows_their_edits),
        TEST_WITHOUT_RUNTIME(a_variable_of_two_files_is_kept_until_its_type_changes),
    };
    test_begin();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
