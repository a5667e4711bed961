// Loading, unloading, finding and listing, and the names and numbers of slots.
#include "inputs.h"

#include <math.h>

static void a_file_loads_and_runs(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    assert_int_equal(plugin_runtime_device(runtime), test_device());
    ASSERT_OK(plugin_load(runtime, test_input("gelu.cu"), NULL, ERROR));
    for (int x = -2; x <= 2; x++)
        ASSERT_NEAR(test_apply(runtime, "gelu", (float)x), x * erfc(-x / sqrt(2)) / 2, 1e-6);
    assert_string_equal(plugin_slot_name(runtime, plugin_find(runtime, "gelu")), "gelu/gelu");
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_LOADED, "gelu"), 1);
}

static void an_edit_keeps_the_slot_and_counts_a_version(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *path = test_write(*state, "f.cu", test_adder("f", 1));
    ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
    const plugin_slot slot = test_slot(runtime, "f");
    g_autoptr(plugin_report) before = plugin_inspect(runtime);

    ASSERT_OK(plugin_load(runtime, test_write(*state, "f.cu", test_adder("f", 2)), NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 10), 12);
    assert_int_equal(plugin_find(runtime, "f"), slot);
    g_autoptr(plugin_report) after = plugin_inspect(runtime);
    const plugin_info *info = test_plugin_info(after, "f");
    assert_int_equal(info->version, 2);
    assert_int_equal(info->previous_version, 1);
    assert_string_equal(info->path, path);
    assert_string_not_equal(info->hash, test_plugin_info(before, "f")->hash);
    assert_int_equal(after->generation, before->generation + 1);
}

static void loading_what_is_live_changes_nothing(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "counter.cu", 1);
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1001);
    const uint64_t generation = test_generation(runtime);
    test_load_version(runtime, "counter.cu", 1);
    assert_int_equal(test_generation(runtime), generation);
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1002);
}

static void a_name_that_another_path_holds_is_refused(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *first = test_write(*state, "one/f.cu", test_adder("f", 1));
    const char *second = test_write(*state, "two/f.cu", test_adder("f", 2));
    ASSERT_OK(plugin_load(runtime, first, NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_load(runtime, second, NULL, ERROR), first);
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);

    ASSERT_OK(plugin_load(runtime, second,
                          LOAD_OPTIONS(.name = "other", .functions = PLUGIN_PAIRS({"f", NULL})),
                          ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f/f", 0), 1);
    ASSERT_EQUAL(test_apply(runtime, "other/f", 0), 2);
    assert_int_equal(plugin_find(runtime, "f"), 0);
    plugin_slot slot = 0;
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_lookup(runtime, "f", &slot, ERROR), "f/f",
                 "other/f");
}

static void a_misspelt_name_gets_a_suggestion(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_input("gelu.cu"), NULL, ERROR));
    plugin_slot slot = 0;
    assert_int_equal(plugin_find(runtime, "gelo"), 0);
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_lookup(runtime, "gelo", &slot, ERROR), "gelo",
                 "gelu");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_unload(runtime, "gelo", ERROR), "gelo");
}

static void a_number_is_never_given_to_another(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    const plugin_slot slot = test_slot(runtime, "f");
    assert_int_not_equal(slot, 0);
    ASSERT_OK(plugin_unload(runtime, "f", ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_UNLOADED, ""), 1);
    assert_int_equal(plugin_find(runtime, "f"), 0);
    assert_string_equal(plugin_slot_name(runtime, slot), "f/f");
    assert_null(plugin_slot_name(runtime, slot + 100));
    assert_null(plugin_slot_name(runtime, 0));

    test_load_adder(runtime, "g", 1);
    assert_int_not_equal(test_slot(runtime, "g"), slot);
    ASSERT_OK(plugin_load_source(runtime, "f", "__device__ double f(double x) { return x; }",
                                 LOAD_OPTIONS(.interface = "double(double)"), ERROR));
    assert_int_not_equal(test_slot(runtime, "f"), slot);
    test_load_adder(runtime, "f", 2);
    assert_int_equal(test_slot(runtime, "f"), slot);
}

static void numbers_are_given_in_name_order(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    for (const char *const *name = PLUGIN_STRINGS("h", "f", "g"); *name; name++)
        ASSERT_OK(plugin_transaction_load(transaction, *name, test_adder(*name, 1), NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    assert_true(test_slot(runtime, "f") < test_slot(runtime, "g"));
    assert_true(test_slot(runtime, "g") < test_slot(runtime, "h"));
}

static void lists_are_by_name_and_by_interface(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "g", 1);
    test_load_adder(runtime, "f", 1);
    ASSERT_OK(plugin_load_source(runtime, "wide", "__device__ double wide(double x) { return x; }",
                                 LOAD_OPTIONS(.interface = "double(double)"), ERROR));
    ASSERT_OK(plugin_declare_interface(
        runtime, "precise", PLUGIN_OPTIONS(plugin_interface_options, .signature = "double(double)"),
        ERROR));

    g_autoptr(plugin_slot_list) all = test_list(runtime, NULL);
    assert_int_equal(all->count, 3);
    g_autoptr(plugin_slot_list) narrow = test_list(runtime, "float (float)");
    assert_int_equal(narrow->count, 2);
    assert_string_equal(narrow->slots[0]->name, "f/f");
    assert_string_equal(narrow->slots[1]->name, "g/g");
    assert_int_equal(narrow->slots[1]->slot, test_slot(runtime, "g"));
    g_autoptr(plugin_slot_list) named = test_list(runtime, "precise");
    assert_int_equal(named->count, 1);

    test_start(*state, NULL); // a list outlives its runtime
    const plugin_slot_info *info = named->slots[0];
    assert_int_equal(info->kind, PLUGIN_SLOT_FUNCTION);
    assert_string_equal(info->interface, "double(double)");
    assert_string_equal(info->plugin, "wide");
    assert_null(info->target);
    assert_null(info->parameters[0].name);
    assert_in_range(info->registers, 1, 64);
}

static void options_choose_what_is_compiled_and_exported(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_write(*state, "include/base.h", "constexpr float base = 100;\n");
    ASSERT_OK(plugin_load_source(
        runtime, "pair",
        "#include \"base.h\"\n"
        "__device__ float up(float x) { return base + x + STEP; }\n"
        "__device__ int hidden(int x) { return x; }\n"
        "__device__ int down(int x) { return x - STEP; }\n",
        LOAD_OPTIONS(.functions = PLUGIN_PAIRS({"up", NULL}, {"down", "int(int)"}),
                     .defines = PLUGIN_PAIRS({"STEP", "7"}),
                     .include_paths = PLUGIN_STRINGS(test_path(*state, "include"))),
        ERROR));
    ASSERT_EQUAL(test_apply(runtime, "up", 1), 108);
    assert_int_equal(plugin_find(runtime, "hidden"), 0);
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_string_equal(test_slot_info(list, "pair/down")->interface, "int(int)");
}

static void without_a_device_plugins_are_listed_and_nothing_runs(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE));
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    float x = 0;
    ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED,
                 plugin_map(runtime, test_slot(runtime, "f"), &x, &x, 1, NULL, ERROR), "");
    ASSERT_EQUAL(x, 0);
}

static void headers_that_swap_contents_are_an_edit(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    const char *path = test_write(
        *state, "f.cu",
        "__device__ float f(float x) {\nreturn x *\n#include \"a.inc\"\n+\n#include \"b.inc\"\n;}");
    for (int swapped = 0; swapped < 2; swapped++) {
        test_write(*state, "a.inc", swapped ? "3" : "2");
        test_write(*state, "b.inc", swapped ? "2" : "3");
        ASSERT_OK(plugin_load(runtime, path, NULL, ERROR));
        ASSERT_EQUAL(test_apply(runtime, "f", 10), swapped ? 32 : 23);
    }
}

static void an_edit_keeps_the_kernel_instances_that_it_can(void **state) {
    plugin_runtime *runtime = test_runtime(state);
#define STEP "template <class T> __global__ void step(T *x) { *x += 1; }\n"
    ASSERT_OK(plugin_load_dispatcher_source(
        runtime, "kernels", STEP "template <class T> __global__ void debug(T *) {}", NULL, ERROR));
    test_kernel(runtime, "debug<int>");
    plugin_kernel *step = test_kernel(runtime, "step<float>");
    ASSERT_OK(plugin_load_dispatcher_source(runtime, "kernels", STEP, NULL, ERROR));
    const uint64_t generation = test_generation(runtime);
    assert_ptr_equal(test_kernel(runtime, "step<float>"), step);
    assert_int_equal(test_generation(runtime), generation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_file_loads_and_runs),
        TEST(an_edit_keeps_the_slot_and_counts_a_version),
        TEST(loading_what_is_live_changes_nothing),
        TEST(a_name_that_another_path_holds_is_refused),
        TEST(a_misspelt_name_gets_a_suggestion),
        TEST(a_number_is_never_given_to_another),
        TEST(numbers_are_given_in_name_order),
        TEST(lists_are_by_name_and_by_interface),
        TEST(options_choose_what_is_compiled_and_exported),
        TEST(without_a_device_plugins_are_listed_and_nothing_runs),
        TEST(headers_that_swap_contents_are_an_edit),
        TEST(an_edit_keeps_the_kernel_instances_that_it_can),
    };
    return RUN_TESTS(tests);
}
