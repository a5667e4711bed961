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

// As PTX, which says nothing of what is const, and can point at a function's static.
static void load_ptx(void **state, int table, int gain) {
    g_autofree char *ptx =
        g_strdup_printf(".version 8.0\n.target sm_90\n.address_size 64\n"
                        ".global .align 4 .u32 _ZZ7look_upvE5table = %d;\n"
                        ".visible .global .align 8 .u64 seen = generic(_ZZ7look_upvE5table);\n"
                        ".visible .global .align 4 .u32 gain = %d;\n"
                        ".visible .entry idle() { ret; }\n",
                        table, gain);
    ASSERT_OK(
        plugin_load_dispatcher(test_runtime(state), test_write(*state, "k.ptx", ptx), NULL, ERROR));
}

static void a_static_in_a_function_is_kept_until_its_initialiser_changes(void **state) {
    plugin_runtime *runtime = start(state);
    load_ptx(state, 1, 1);
    int *table = *(int **)address_of(runtime, "seen");
    *table = 7;
    load_ptx(state, 1, 2);
    assert_int_equal(*table, 7);
    load_ptx(state, 2, 2);
    assert_int_equal(*table, 2);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "starts afresh"), 1);
    finish(state);
}

static void a_new_initialiser_that_is_not_taken_is_a_warning(void **state) {
    plugin_runtime *runtime = start(state);
    load_ptx(state, 1, 1);
    load_ptx(state, 1, 2);
    assert_int_equal(*(int *)address_of(runtime, "gain"), 1);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "PLUGIN_VARIABLE"), 1);
    finish(state);
}

static void an_address_lasts_again_once_plain_code_has_gone(void **state) {
    plugin_runtime *runtime = start(state);
    load(runtime, "owner", "__device__ int count = 1;\n");
    *(int *)address_of(runtime, "count") = 9;
    // The rewrite refuses a variable that is declared inside a function.
    load(runtime, "plain",
         "extern __device__ int count;\n"
         "__global__ void plain() { asm volatile(\".global .u32 inner;\"); count++; }\n");
    void *address = NULL;
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED,
                 plugin_variable_address(runtime, "count", &address, NULL, ERROR), "no lasting");
    ASSERT_OK(plugin_set(runtime, "count", "10", NULL, ERROR));

    ASSERT_OK(plugin_unload(runtime, "plain", ERROR));
    assert_int_equal(*(int *)address_of(runtime, "count"), 10);
    finish(state);
}

int main(void) {
    fake_reset();
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(a_constant_of_two_files_follows_their_edits),
        TEST_WITHOUT_RUNTIME(a_variable_of_two_files_is_kept_until_its_type_changes),
        TEST_WITHOUT_RUNTIME(a_static_in_a_function_is_kept_until_its_initialiser_changes),
        TEST_WITHOUT_RUNTIME(a_new_initialiser_that_is_not_taken_is_a_warning),
        TEST_WITHOUT_RUNTIME(an_address_lasts_again_once_plain_code_has_gone),
    };
    test_begin();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
