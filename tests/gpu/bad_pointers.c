// A call through a pointer that leads nowhere is not made. It gives zero, and is reported.
#include "gpu.h"

// The dispatcher holds a pointer to lender.cu's `lent`, and one of maker.cu's `Oblong`.
static plugin_runtime *with_pointers(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "pointers");
    test_apply(runtime, "lender", 0);
    test_apply(runtime, "maker", 0);
    return runtime;
}

static void expect_refusal(plugin_runtime *runtime, const char *kernel, const char *words) {
    float *value = test_mapped(sizeof *value);
    *value = 10;
    ASSERT_OK(test_launch(test_kernel(runtime, kernel), 1, 1, NULL, ARGUMENTS(&value), ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), words);
    ASSERT_EQUAL(*value, 0);
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
}

static void store(plugin_runtime *runtime, const void *pointer) {
    ASSERT_OK(plugin_write(runtime, "stored", &pointer, sizeof pointer, NULL, ERROR));
}

static void a_null_pointer(void **state) {
    plugin_runtime *runtime = with_pointers(state);
    store(runtime, NULL);
    expect_refusal(runtime, "call_stored", "null");
}

static void a_host_pointer(void **state) {
    plugin_runtime *runtime = with_pointers(state);
    void (*const on_host)(void **) = a_null_pointer;
    ASSERT_OK(plugin_write(runtime, "stored", &on_host, sizeof on_host, NULL, ERROR));
    expect_refusal(runtime, "call_stored", "");
}

static void a_host_pointer_whose_low_half_is_a_good_one(void **state) {
    plugin_runtime *runtime = with_pointers(state);
    uint64_t pointer = 0;
    ASSERT_OK(plugin_read(runtime, "stored", &pointer, sizeof pointer, NULL, ERROR));
    pointer ^= UINT64_C(0x5555) << 32;
    ASSERT_OK(plugin_write(runtime, "stored", &pointer, sizeof pointer, NULL, ERROR));
    expect_refusal(runtime, "call_stored", "");
}

static void an_empty_slots_pointer(void **state) {
    plugin_runtime *runtime = with_pointers(state);
    void *rule = NULL;
    ASSERT_OK(
        plugin_function_pointer(runtime, test_slot(runtime, "rule"), "float(float)", &rule, ERROR));
    store(runtime, rule);
    expect_refusal(runtime, "call_stored", "rule");
}

static void a_function_of_an_unloaded_plugin(void **state) {
    plugin_runtime *runtime = with_pointers(state);
    ASSERT_OK(plugin_unload(runtime, "lender", ERROR));
    test_move_code(runtime);
    expect_refusal(runtime, "call_stored", "lent");
}

// A rollback brings back what the pointer was made for.
static void edit_function(void **state, const char *macro, const char *value) {
    plugin_runtime *runtime = with_pointers(state);
    test_edit(runtime, "pointers/lender.cu", macro, value);
    expect_refusal(runtime, "call_stored", "lent");
    ASSERT_OK(plugin_rollback(runtime, "lender", ERROR));
    ASSERT_EQUAL(test_run_kernel(runtime, "call_stored", 10), 11);
}

static void a_function_that_has_gone(void **state) {
    edit_function(state, "REMOVED", "1");
}

static void a_function_with_another_argument(void **state) {
    edit_function(state, "ARGUMENT", "int");
}

static void a_function_with_a_wider_result(void **state) {
    edit_function(state, "RESULT", "double");
}

static void a_function_with_another_result_of_the_same_size(void **state) {
    edit_function(state, "RESULT", "int");
}

static void an_object_of_an_unloaded_plugin(void **state) {
    plugin_runtime *runtime = with_pointers(state);
    ASSERT_OK(plugin_unload(runtime, "maker", ERROR));
    test_move_code(runtime);
    expect_refusal(runtime, "call_shape", "Oblong");
}

// An object that the new code makes is good.
static void edit_class(void **state, const char *macro) {
    plugin_runtime *runtime = with_pointers(state);
    test_edit(runtime, "pointers/maker.cu", macro, "1");
    expect_refusal(runtime, "call_shape", "Oblong");
    test_apply(runtime, "maker", 0);
    ASSERT_EQUAL(test_run_kernel(runtime, "call_shape", 10), 23);
}

static void a_class_with_a_new_member(void **state) {
    edit_class(state, "NEW_MEMBER");
}

static void a_class_with_swapped_members(void **state) {
    edit_class(state, "SWAPPED_MEMBERS");
}

static void a_class_with_a_new_virtual_function(void **state) {
    edit_class(state, "NEW_VIRTUAL");
}

static void a_class_with_swapped_virtual_functions(void **state) {
    edit_class(state, "SWAPPED_VIRTUALS");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST(a_null_pointer),
        TEST(a_host_pointer),
        TEST(a_host_pointer_whose_low_half_is_a_good_one),
        TEST(an_empty_slots_pointer),
        TEST(a_function_of_an_unloaded_plugin),
        TEST(a_function_that_has_gone),
        TEST(a_function_with_another_argument),
        TEST(a_function_with_a_wider_result),
        TEST(a_function_with_another_result_of_the_same_size),
        TEST(an_object_of_an_unloaded_plugin),
        TEST(a_class_with_a_new_member),
        TEST(a_class_with_swapped_members),
        TEST(a_class_with_a_new_virtual_function),
        TEST(a_class_with_swapped_virtual_functions),
    };
    return RUN_TESTS_PAST_FAULTS(tests, argc, argv);
}
