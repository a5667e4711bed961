// Parameters, and instances that pair a function with values for them.
#include "inputs.h"

static plugin_runtime *with_steep_line(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "line.cu", 1);
    ASSERT_OK(
        plugin_instantiate(runtime, "steep", "line", PLUGIN_PAIRS({"slope", "10"}), NULL, ERROR));
    return runtime;
}

static void each_instance_has_its_own_values(void **state) {
    plugin_runtime *runtime = with_steep_line(state);
    plugin_slot slots[3] = {test_slot(runtime, "line"), test_slot(runtime, "steep")};
    ASSERT_OK(plugin_instantiate(runtime, "raised", "line", PLUGIN_PAIRS({"offset", "50"}),
                                 &slots[2], ERROR));
    float values[] = {3, 3, 3};
    plugin_slot *functions = test_upload(runtime, slots, sizeof slots);
    float *data = test_upload(runtime, values, sizeof values);
    ASSERT_OK(plugin_map_each(runtime, functions, data, data, 3, NULL, ERROR));
    test_download(runtime, values, data, sizeof values);
    ASSERT_EQUAL(values[0], 2 * 3 + 1);
    ASSERT_EQUAL(values[1], 10 * 3 + 1);
    ASSERT_EQUAL(values[2], 2 * 3 + 50);
    plugin_free(runtime, functions);
    plugin_free(runtime, data);
}

static void an_instance_is_listed_with_its_values(void **state) {
    g_autoptr(plugin_slot_list) list = test_list(with_steep_line(state), "float(float)");
    const plugin_slot_info *info = test_slot_info(list, "steep");
    assert_int_equal(info->kind, PLUGIN_SLOT_INSTANCE);
    assert_string_equal(info->target, "line/line");
    assert_string_equal(info->parameters[0].name, "slope");
    assert_string_equal(info->parameters[0].value, "10");
    assert_string_equal(info->parameters[1].name, "offset");
    assert_string_equal(info->parameters[1].value, "1");
    assert_null(info->parameters[2].name);
}

static void a_parameter_changes_without_a_generation(void **state) {
    plugin_runtime *runtime = with_steep_line(state);
    ASSERT_OK(plugin_declare_slot(runtime, "chosen", "steep", NULL, ERROR));
    const uint64_t generation = test_generation(runtime);
    ASSERT_OK(plugin_set(runtime, "steep.offset", "5", NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "line.slope", "0.5", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "chosen", 4), 10 * 4 + 5);
    ASSERT_EQUAL(test_apply(runtime, "line", 4), 0.5 * 4 + 1);
    ASSERT_EQUAL(test_number(runtime, "steep.offset"), 5);
    ASSERT_OK(plugin_set(runtime, "steep.offset", NULL, NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "steep", 4), 10 * 4 + 1);
    assert_int_equal(test_generation(runtime), generation);
}

static void values_are_kept_by_name_across_an_edit(void **state) {
    plugin_runtime *runtime = with_steep_line(state);
    ASSERT_OK(plugin_set(runtime, "line.offset", "5", NULL, ERROR));
    test_load_version(runtime, "line.cu", 2);
    ASSERT_EQUAL(test_apply(runtime, "steep", 4), 100 + 10 * 4 + 7);
    ASSERT_EQUAL(test_apply(runtime, "line", 4), 100 + 3 * 4 + 5);
    ASSERT_OK(plugin_rollback(runtime, "line", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "steep", 4), 10 * 4 + 1);
    ASSERT_EQUAL(test_apply(runtime, "line", 4), 2 * 4 + 5);
}

static void replacing_an_instance_keeps_only_its_slot(void **state) {
    plugin_runtime *runtime = with_steep_line(state);
    const plugin_slot before = test_slot(runtime, "steep");
    plugin_slot after = 0;
    ASSERT_OK(
        plugin_instantiate(runtime, "steep", "line", PLUGIN_PAIRS({"offset", "9"}), &after, ERROR));
    assert_int_equal(after, before);
    ASSERT_EQUAL(test_apply(runtime, "steep", 4), 2 * 4 + 9);
}

static void bad_parameters_are_refused(void **state) {
    plugin_runtime *runtime = with_steep_line(state);
    ASSERT_FAILS(
        PLUGIN_ERROR_NOT_FOUND,
        plugin_instantiate(runtime, "steep", "line", PLUGIN_PAIRS({"slop", "1"}), NULL, ERROR),
        "slope");
    ASSERT_FAILS(
        PLUGIN_ERROR_ARGUMENT,
        plugin_instantiate(runtime, "steep", "line", PLUGIN_PAIRS({"offset", "0.5"}), NULL, ERROR),
        "0.5");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND,
                 plugin_instantiate(runtime, "steep", "absent", NULL, NULL, ERROR), "absent");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_set(runtime, "steep.slop", "1", NULL, ERROR),
                 "slope");
    ASSERT_EQUAL(test_apply(runtime, "steep", 4), 10 * 4 + 1);
}

static void an_instance_holds_its_plugin(void **state) {
    plugin_runtime *runtime = with_steep_line(state);
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_unload(runtime, "line", ERROR), "steep");
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_instantiate(transaction, "steep", NULL, NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    assert_int_equal(plugin_find(runtime, "steep"), 0);
    ASSERT_OK(plugin_unload(runtime, "line", ERROR));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_instance_has_its_own_values),
        TEST(an_instance_is_listed_with_its_values),
        TEST(a_parameter_changes_without_a_generation),
        TEST(values_are_kept_by_name_across_an_edit),
        TEST(replacing_an_instance_keeps_only_its_slot),
        TEST(bad_parameters_are_refused),
        TEST(an_instance_holds_its_plugin),
    };
    return RUN_TESTS(tests);
}
