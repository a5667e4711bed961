// Named interfaces, and the refusal of code that disagrees on the layout of an interface's types.
#include "inputs.h"

static const plugin_pair other_layouts[][2] = {{{"CHANNELS", "5"}}, {{"ALIGNMENT", "16"}}};

static void a_plugin_with_another_layout_is_refused(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher(runtime, test_input("cell_kernel.cu"), NULL, ERROR));
    for (size_t i = 0; i < G_N_ELEMENTS(other_layouts); i++)
        ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                     plugin_load(runtime, test_input("leak.cu"),
                                 LOAD_OPTIONS(.defines = other_layouts[i]), ERROR),
                     "Cell", "leak");
    assert_int_equal(plugin_find(runtime, "leak"), 0);
    ASSERT_OK(plugin_load(runtime, test_input("leak.cu"), NULL, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, "cell_model");
    assert_string_equal(test_slot_info(list, "leak/leak")->interface, "void(Cell&, float)");
}

static void a_dispatcher_with_another_layout_is_refused(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_input("leak.cu"), NULL, ERROR));
    for (size_t i = 0; i < G_N_ELEMENTS(other_layouts); i++)
        ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                     plugin_load_dispatcher(runtime, test_input("cell_kernel.cu"),
                                            LOAD_OPTIONS(.defines = other_layouts[i]), ERROR),
                     "Cell");
}

static void changing_a_layout_everywhere_needs_a_restart(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher(runtime, test_input("cell_kernel.cu"), NULL, ERROR));
    ASSERT_OK(plugin_load(runtime, test_input("leak.cu"), NULL, ERROR));
    const plugin_load_options *wider = LOAD_OPTIONS(.defines = other_layouts[0]);
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load(transaction, test_input("leak.cu"), NULL, wider, ERROR));
    ASSERT_OK(plugin_transaction_load_dispatcher(transaction, test_input("cell_kernel.cu"), NULL,
                                                 wider, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_transaction_commit(transaction, ERROR), "Cell",
                 "restart");
}

static void an_interface_brings_its_header_and_defines(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_declare_interface(runtime, "cell_model",
                                       PLUGIN_OPTIONS(plugin_interface_options,
                                                      .header = test_input("cell.h"),
                                                      .defines = PLUGIN_PAIRS({"CHANNELS", "2"})),
                                       ERROR));
    ASSERT_OK(plugin_load_source(
        runtime, "last", "__device__ void last(Cell &c, float x) { c.channels[CHANNELS - 1] = x; }",
        LOAD_OPTIONS(.interface = "cell_model"), ERROR));

    plugin_host_function *last = NULL;
    ASSERT_OK(plugin_host_acquire(runtime, test_slot(runtime, "last"), "void(Cell&, float)", &last,
                                  ERROR));
    float cell[4] = {0};
    ((void (*)(float *, float, const void *))last->call)(cell, 5, last->parameters);
    assert_memory_equal(cell, ((float[]){0, 5, 0, 0}), sizeof cell);
    plugin_host_release(last);
}

static void an_interface_is_its_type_whatever_its_name(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_declare_interface(
        runtime, "rule", PLUGIN_OPTIONS(plugin_interface_options, .signature = "float(float dt)"),
        ERROR));
    ASSERT_OK(plugin_load_source(runtime, "f", test_adder("f", 1),
                                 LOAD_OPTIONS(.interface = "rule"), ERROR));
    test_load_adder(runtime, "g", 2);
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
    g_autoptr(plugin_slot_list) list = test_list(runtime, "rule");
    assert_int_equal(list->count, 2);
}

static void an_unknown_interface_is_named(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(runtime, "f", test_adder("f", 1),
                                    LOAD_OPTIONS(.interface = "no_such_rule"), ERROR),
                 "no_such_rule");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_declare_interface(runtime, "rule", NULL, ERROR),
                 "signature", "header");
}

static void the_types_of_a_loop_keep_their_layout_too(void **state) {
    plugin_runtime *runtime = test_runtime(state);
#define LOOPED                                                                                     \
    "struct Steps { COUNT count; };\n"                                                             \
    "template <class F> __device__ int repeat(F f, Steps steps) { return f(steps.count); }\n"      \
    "PLUGIN_LOOP(looped, int(int), repeat, int(Steps));\n"
    ASSERT_OK(plugin_load_dispatcher_source(
        runtime, "kernels",
        LOOPED "__global__ void run(plugin_ref<int(int)> f, int *y) { *y = looped(f, Steps{1}); }",
        LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"COUNT", "int"})), ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                 plugin_load_source(runtime, "f", LOOPED "__device__ int f(int x) { return x; }",
                                    LOAD_OPTIONS(.interface = "int(int)",
                                                 .defines = PLUGIN_PAIRS({"COUNT", "long"})),
                                    ERROR),
                 "Steps", "restart");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_plugin_with_another_layout_is_refused),
        TEST(a_dispatcher_with_another_layout_is_refused),
        TEST(changing_a_layout_everywhere_needs_a_restart),
        TEST(an_interface_brings_its_header_and_defines),
        TEST(an_interface_is_its_type_whatever_its_name),
        TEST(an_unknown_interface_is_named),
        TEST(the_types_of_a_loop_keep_their_layout_too),
    };
    return RUN_TESTS(tests);
}
