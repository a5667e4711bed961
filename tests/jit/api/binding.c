// Named slots, and pointing them at other functions.
#include "support.h"

// Loads f, which adds 1, and g, which adds 2, and binds the slot "chosen" to f.
static plugin_slot choose_between_two(plugin_runtime *runtime) {
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 2);
    plugin_slot chosen = 0;
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "f", &chosen, ERROR));
    return chosen;
}

static void a_rebind_makes_no_generation(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const plugin_slot chosen = choose_between_two(runtime);
    ASSERT_EQUAL(test_apply(runtime, "chosen", 0), 1);
    const uint64_t generation = test_generation(runtime);
    ASSERT_OK(plugin_bind(runtime, chosen, test_slot(runtime, "g"), NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "chosen", 0), 2);
    assert_int_equal(test_generation(runtime), generation);

    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    const plugin_slot_info *info = test_slot_info(list, "chosen");
    assert_int_equal(info->slot, chosen);
    assert_int_equal(info->kind, PLUGIN_SLOT_NAMED);
    assert_int_equal(info->form, PLUGIN_FORM_TABLE);
    assert_string_equal(info->target, "g/g");
    assert_string_equal(info->plugin, "g");
}

static void a_rebind_survives_loads_and_follows_edits(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const plugin_slot chosen = choose_between_two(runtime);
    ASSERT_OK(plugin_bind(runtime, chosen, test_slot(runtime, "g"), NULL, ERROR));
    test_load_adder(runtime, "f", 3);
    ASSERT_EQUAL(test_apply(runtime, "chosen", 0), 2);
    test_load_adder(runtime, "g", 1);
    ASSERT_EQUAL(test_apply(runtime, "chosen", 10), 11);
}

static void a_bad_rebind_changes_nothing(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const plugin_slot chosen = choose_between_two(runtime);
    const plugin_slot f = test_slot(runtime, "f"), g = test_slot(runtime, "g");
    ASSERT_OK(plugin_load_source(runtime, "wide", "__device__ double wide(double x) { return x; }",
                                 LOAD_OPTIONS(.interface = "double(double)"), ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_bind(runtime, chosen, test_slot(runtime, "wide"), NULL, ERROR),
                 "float(float)", "double(double)");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_declare_slot(runtime, "chosen", "wide", NULL, ERROR),
                 "float(float)", "double(double)");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_bind(runtime, f, g, NULL, ERROR), "named");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_bind(runtime, chosen, chosen, NULL, ERROR), "");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_bind(runtime, chosen, 9999, NULL, ERROR), "9999");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_bind(runtime, 9999, g, NULL, ERROR), "9999");
    ASSERT_EQUAL(test_apply(runtime, "chosen", 0), 1);
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
}

static void a_bound_plugin_cannot_be_unloaded(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const plugin_slot chosen = choose_between_two(runtime);
    ASSERT_OK(plugin_bind(runtime, chosen, test_slot(runtime, "g"), NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_unload(runtime, "g", ERROR), "chosen");
    ASSERT_OK(plugin_unload(runtime, "f", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "chosen", 0), 2);

    ASSERT_OK(plugin_bind(runtime, chosen, 0, NULL, ERROR));
    ASSERT_OK(plugin_unload(runtime, "g", ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_int_equal(list->count, 1);
    assert_null(test_slot_info(list, "chosen")->target);
    assert_null(test_slot_info(list, "chosen")->plugin);
}

static void an_edit_cannot_take_a_bound_function_away(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    choose_between_two(runtime);
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                 plugin_load_source(runtime, "f", "__device__ double f(double x) { return x; }",
                                    LOAD_OPTIONS(.interface = "double(double)"), ERROR),
                 "chosen");
    ASSERT_EQUAL(test_apply(runtime, "chosen", 0), 1);
}

static void one_transaction_rebinds_and_unloads(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    choose_between_two(runtime);
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_unload(transaction, "f", ERROR));
    ASSERT_OK(plugin_transaction_bind(transaction, "chosen", "g", ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "chosen", 0), 2);
    assert_int_equal(plugin_find(runtime, "f"), 0);
}

static void a_named_slot_is_found_before_a_function(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    choose_between_two(runtime);
    ASSERT_OK(plugin_declare_slot(runtime, "f", "g", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 2);
    ASSERT_EQUAL(test_apply(runtime, "f/f", 0), 1);
}

static void a_plugin_calls_another_through_a_named_slot(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const plugin_slot chosen = choose_between_two(runtime);
    ASSERT_OK(plugin_load_source(runtime, "twice",
                                 "PLUGIN_SLOT(chosen, float(float));\n"
                                 "__device__ float twice(float x) { return chosen(chosen(x)); }\n",
                                 NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "twice", 10), 12);
    ASSERT_OK(plugin_bind(runtime, chosen, test_slot(runtime, "g"), NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "twice", 10), 14);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_rebind_makes_no_generation),
        TEST(a_rebind_survives_loads_and_follows_edits),
        TEST(a_bad_rebind_changes_nothing),
        TEST(a_bound_plugin_cannot_be_unloaded),
        TEST(an_edit_cannot_take_a_bound_function_away),
        TEST(one_transaction_rebinds_and_unloads),
        TEST(a_named_slot_is_found_before_a_function),
        TEST(a_plugin_calls_another_through_a_named_slot),
    };
    return RUN_TESTS(tests);
}
