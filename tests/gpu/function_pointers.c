// Slots as plain function pointers, and what a dispatcher holds of its plugins' code.
#include "gpu.h"

// The slot "rule" starts at f, which adds 1. g adds 2.
static plugin_runtime *with_code(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "pointers");
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 2);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    return runtime;
}

static void *pointer_to(plugin_runtime *runtime, const char *name) {
    void *pointer = NULL;
    ASSERT_OK(plugin_function_pointer(runtime, test_slot(runtime, name), "float(float)", &pointer,
                                      ERROR));
    assert_non_null(pointer);
    return pointer;
}

static float call(plugin_runtime *runtime, void *pointer, float x) {
    float *value = test_mapped(sizeof x);
    *value = x;
    ASSERT_OK(test_launch(test_kernel(runtime, "call_given"), 1, 1, NULL,
                          ARGUMENTS(&value, &pointer), ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    return *value;
}

static void a_slots_pointer_follows_edits(void **state) {
    plugin_runtime *runtime = with_code(state);
    void *f = pointer_to(runtime, "f");
    ASSERT_EQUAL(call(runtime, f, 10), 11);
    test_load_adder(runtime, "f", 3);
    test_move_code(runtime);
    ASSERT_EQUAL(call(runtime, f, 10), 13);
    ASSERT_OK(plugin_rollback(runtime, "f", ERROR));
    ASSERT_EQUAL(call(runtime, f, 10), 11);
    assert_ptr_equal(pointer_to(runtime, "f"), f);
}

static void a_named_slots_pointer_follows_rebinds(void **state) {
    plugin_runtime *runtime = with_code(state);
    void *rule = pointer_to(runtime, "rule");
    ASSERT_EQUAL(call(runtime, rule, 10), 11);
    ASSERT_OK(
        plugin_bind(runtime, test_slot(runtime, "rule"), test_slot(runtime, "g"), NULL, ERROR));
    ASSERT_EQUAL(call(runtime, rule, 10), 12);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "scaled", NULL, ERROR));
    ASSERT_EQUAL(call(runtime, rule, 10), 20);
}

static void an_inlined_slots_pointer_works(void **state) {
    plugin_runtime *runtime = with_code(state);
    void *rule = pointer_to(runtime, "rule");
    test_inline(runtime, "rule", "g");
    ASSERT_EQUAL(call(runtime, rule, 10), 12);
    ASSERT_OK(plugin_inline(runtime, "rule", false, ERROR));
    ASSERT_EQUAL(call(runtime, rule, 10), 12);
}

static void a_pointer_brings_its_parameters(void **state) {
    plugin_runtime *runtime = with_code(state);
    ASSERT_OK(plugin_instantiate(runtime, "fivefold", "scaled", PLUGIN_PAIRS({"factor", "5"}), NULL,
                                 ERROR));
    void *plain = pointer_to(runtime, "scaled"), *instance = pointer_to(runtime, "fivefold");
    ASSERT_EQUAL(call(runtime, instance, 10), 50);
    ASSERT_OK(plugin_set(runtime, "fivefold.factor", "6", NULL, ERROR));
    ASSERT_EQUAL(call(runtime, instance, 10), 60);
    ASSERT_EQUAL(call(runtime, plain, 10), 20);
}

static void pointers_last_in_a_constant_table_of_the_programs(void **state) {
    plugin_runtime *runtime = with_code(state);
    void *const table[] = {pointer_to(runtime, "rule"), pointer_to(runtime, "scaled")};
    ASSERT_OK(plugin_write(runtime, "listed", table, sizeof table, NULL, ERROR));
    ASSERT_EQUAL(test_run_kernel(runtime, "call_listed", 10), 2 * 11);
    test_load_adder(runtime, "f", 3);
    test_move_code(runtime);
    ASSERT_EQUAL(test_run_kernel(runtime, "call_listed", 10), 2 * 13);
}

static void a_pointer_of_another_type_is_refused(void **state) {
    plugin_runtime *runtime = with_code(state);
    void *pointer = NULL;
    assert_int_not_equal(
        plugin_function_pointer(runtime, test_slot(runtime, "f"), "int(int)", &pointer, ERROR),
        PLUGIN_OK);
    g_autoptr(plugin_error) error = g_steal_pointer(&test_error);
    ASSERT_CONTAINS(plugin_error_message(error), "float(float)");
    assert_int_not_equal(plugin_function_pointer(runtime, 0, "float(float)", &pointer, NULL),
                         PLUGIN_OK);
}

static void a_plugins_function_follows_its_edits(void **state) {
    plugin_runtime *runtime = with_code(state);
    test_apply(runtime, "lender", 0);
    test_edit(runtime, "pointers/lender.cu", "VERSION", "2");
    test_move_code(runtime);
    ASSERT_EQUAL(test_run_kernel(runtime, "call_stored", 10), 12);
}

static void it_stays_when_new_code_no_longer_takes_its_address(void **state) {
    plugin_runtime *runtime = with_code(state);
    test_apply(runtime, "lender", 0);
    test_edit(runtime, "pointers/lender.cu", "UNUSED", "1");
    ASSERT_EQUAL(test_run_kernel(runtime, "call_stored", 10), 11);
}

static void the_host_can_keep_a_pointer_that_device_code_made(void **state) {
    plugin_runtime *runtime = with_code(state);
    test_apply(runtime, "lender", 0);
    void *pointer = NULL;
    ASSERT_OK(plugin_read(runtime, "stored", &pointer, sizeof pointer, NULL, ERROR));
    test_edit(runtime, "pointers/lender.cu", "VERSION", "2");
    ASSERT_EQUAL(call(runtime, pointer, 10), 12);
}

static void a_plugins_object_follows_its_edits_until_it_is_deleted(void **state) {
    plugin_runtime *runtime = with_code(state);
    test_apply(runtime, "maker", 0);
    for (int version = 2; version <= 5; version++) {
        g_autofree char *text = g_strdup_printf("%d", version);
        test_edit(runtime, "pointers/maker.cu", "VERSION", text);
        ASSERT_EQUAL(test_run_kernel(runtime, "call_shape", 10), 20 + 3 * version);
    }
    ASSERT_EQUAL(test_run_kernel(runtime, "delete_shape", 0), 5);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST(a_slots_pointer_follows_edits),
        TEST(a_named_slots_pointer_follows_rebinds),
        TEST(an_inlined_slots_pointer_works),
        TEST(a_pointer_brings_its_parameters),
        TEST(pointers_last_in_a_constant_table_of_the_programs),
        TEST(a_pointer_of_another_type_is_refused),
        TEST(a_plugins_function_follows_its_edits),
        TEST(it_stays_when_new_code_no_longer_takes_its_address),
        TEST(the_host_can_keep_a_pointer_that_device_code_made),
        TEST(a_plugins_object_follows_its_edits_until_it_is_deleted),
    };
    return RUN_TESTS_PAST_FAULTS(tests, argc, argv);
}
