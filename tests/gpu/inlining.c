// Named slots that are inlined into the dispatcher's kernels. With no device the same generations
// are built, and the twin answers in place of the kernels.
#include "gpu.h"

#include <cuda.h>

// What the slot "first" or "second" gives in its kernel.
static float call(plugin_runtime *runtime, const char *slot, float x) {
    g_autofree char *kernel = g_strconcat("call_", slot, NULL);
    return test_on_gpu() ? test_run_kernel(runtime, kernel, x) : test_apply(runtime, slot, x);
}

static void expect_form(plugin_runtime *runtime, const char *slot, plugin_form form) {
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    const plugin_slot_info *info = test_slot_info(list, slot);
    if (info->form != form)
        fail_msg("%s has form %d, not %d: %s", slot, info->form, form,
                 info->reason ? info->reason : "no reason");
}

static void await_inlined(plugin_runtime *runtime, const char *slot) {
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    expect_form(runtime, slot, PLUGIN_FORM_INLINED);
}

static void mark(plugin_runtime *runtime, const char *slot, const char *target) {
    ASSERT_OK(plugin_declare_slot(runtime, slot, target, NULL, ERROR));
    ASSERT_OK(plugin_inline(runtime, slot, true, ERROR));
}

// Has f, which adds 1, and g, which adds 2.
static plugin_runtime *with_kernels(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "inlining");
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 2);
    return runtime;
}

static void a_slot_serves_at_once_and_is_promoted(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    mark(runtime, "first", "f");
    ASSERT_EQUAL(call(runtime, "first", 10), 11);
    await_inlined(runtime, "first");
    test_await_events(*state, PLUGIN_EVENT_INLINED, "first", 1);
    ASSERT_EQUAL(call(runtime, "first", 10), 11);
    ASSERT_EQUAL(test_apply(runtime, "f", 10), 11);
    ASSERT_EQUAL(test_apply(runtime, "g", 10), 12);

    ASSERT_OK(plugin_inline(runtime, "first", false, ERROR));
    expect_form(runtime, "first", PLUGIN_FORM_TABLE);
    ASSERT_EQUAL(call(runtime, "first", 10), 11);
}

// The compiler keeps an inline function's `{}` in a variable of its own, which LTO then drops.
static void a_literal_struct_is_no_state_to_keep(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    ASSERT_OK(plugin_load_source(
        runtime, "clip",
        "struct Range { float *unused; float low; };\n"
        "inline __device__ Range range(float x) { if (x > 0) return {}; return {nullptr, x}; }\n"
        "__device__ float clip(float x) { return x - range(x).low; }\n",
        NULL, ERROR));
    mark(runtime, "first", "clip");
    await_inlined(runtime, "first");
    ASSERT_EQUAL(call(runtime, "first", 3), 3);
    ASSERT_EQUAL(call(runtime, "first", -3), 0);
}

static int registers_of(plugin_runtime *runtime, const char *kernel) {
    int registers = 0;
    ASSERT_OK(plugin_kernel_get_attribute(test_kernel(runtime, kernel), CU_FUNC_ATTRIBUTE_NUM_REGS,
                                          &registers, ERROR));
    return registers;
}

// A kernel that still calls through the table needs the registers of the heaviest plugin.
static void the_kernel_no_longer_calls_through_the_table(void **state) {
    if (!test_on_gpu())
        skip();
    plugin_runtime *runtime = with_kernels(state);
    ASSERT_OK(plugin_load(runtime, test_gpu_input("launching/heavy.cu"), NULL, ERROR));
    assert_in_range(registers_of(runtime, "call_first"), 48, 64);
    mark(runtime, "first", "f");
    await_inlined(runtime, "first");
    assert_in_range(registers_of(runtime, "call_first"), 1, 32);
    ASSERT_OK(plugin_declare_slot(runtime, "second", "heavy", NULL, ERROR));
    ASSERT_EQUAL(call(runtime, "second", 3), (48 * 3 + 1128) * 8);
}

static void every_change_is_right_at_once_and_promoted_again(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    mark(runtime, "first", "f");
    await_inlined(runtime, "first");
    const float expected[] = {2, 3, 2};
    for (size_t step = 0; step < G_N_ELEMENTS(expected); step++) {
        if (step == 0)
            ASSERT_OK(plugin_bind(runtime, test_slot(runtime, "first"), test_slot(runtime, "g"),
                                  NULL, ERROR));
        else if (step == 1)
            test_load_adder(runtime, "g", 3);
        else
            ASSERT_OK(plugin_rollback(runtime, "g", ERROR));
        ASSERT_EQUAL(call(runtime, "first", 0), expected[step]);
        await_inlined(runtime, "first");
        ASSERT_EQUAL(call(runtime, "first", 0), expected[step]);
    }
}

static void a_rebind_during_promotion_wins(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    mark(runtime, "first", "f");
    for (int i = 1; i <= 5; i++) {
        g_usleep(20 * G_TIME_SPAN_MILLISECOND);
        ASSERT_OK(plugin_bind(runtime, test_slot(runtime, "first"),
                              test_slot(runtime, i % 2 ? "g" : "f"), NULL, ERROR));
        ASSERT_EQUAL(call(runtime, "first", 0), 1 + i % 2);
    }
    await_inlined(runtime, "first");
    ASSERT_EQUAL(call(runtime, "first", 0), 2);
}

static void with_manual_commit_promotion_waits(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    plugin_runtime *runtime = with_kernels(state);
    mark(runtime, "first", "f");
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    expect_form(runtime, "first", PLUGIN_FORM_PROMOTING);
    ASSERT_EQUAL(call(runtime, "first", 0), 1);
    bool committed = false;
    ASSERT_OK(plugin_commit_pending(runtime, &committed, ERROR));
    assert_true(committed);
    expect_form(runtime, "first", PLUGIN_FORM_INLINED);
    ASSERT_EQUAL(call(runtime, "first", 0), 1);
}

// Manual commits hold each promotion back, so that the form in between can be seen.
static void another_commit_returns_a_slot_to_the_table(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .manual_commit = true));
    plugin_runtime *runtime = with_kernels(state);
    mark(runtime, "first", "f");
    for (int amount = 3; amount <= 4; amount++) {
        ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
        ASSERT_OK(plugin_commit_pending(runtime, NULL, ERROR));
        expect_form(runtime, "first", PLUGIN_FORM_INLINED);
        test_load_adder(runtime, "g", amount);
        expect_form(runtime, "first", PLUGIN_FORM_PROMOTING);
        ASSERT_EQUAL(call(runtime, "first", 0), 1);
    }
}

static void variables_are_carried_into_and_out_of_the_inlined_form(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    test_load_version(runtime, "counter.cu", 1);
    ASSERT_OK(plugin_declare_slot(runtime, "first", "counter", NULL, ERROR));
    ASSERT_EQUAL(call(runtime, "first", 0), 1001);
    mark(runtime, "first", "counter");
    await_inlined(runtime, "first");
    ASSERT_EQUAL(call(runtime, "first", 0), 1002);
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1003); // the table reaches the same variable
    ASSERT_EQUAL(test_number(runtime, "calls"), 3);
    test_load_adder(runtime, "f", 3);
    ASSERT_EQUAL(call(runtime, "first", 0), 1004);
    ASSERT_OK(plugin_inline(runtime, "first", false, ERROR));
    ASSERT_EQUAL(call(runtime, "first", 0), 1005);
    if (test_on_gpu())
        ASSERT_EQUAL(test_number(runtime, "launches"), 4);
}

static void an_inlined_plugin_sees_values_that_the_host_sets(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    test_load_version(runtime, "line.cu", 1);
    test_load_version(runtime, "memory.cu", 1);
    ASSERT_OK(
        plugin_instantiate(runtime, "steep", "line", PLUGIN_PAIRS({"slope", "10"}), NULL, ERROR));
    mark(runtime, "first", "steep");
    mark(runtime, "second", "read_constant");
    await_inlined(runtime, "first");
    await_inlined(runtime, "second");
    ASSERT_EQUAL(call(runtime, "first", 3), 31);
    ASSERT_EQUAL(call(runtime, "second", 3), 13);

    const uint64_t generation = test_generation(runtime);
    ASSERT_OK(plugin_set(runtime, "steep.slope", "20", NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "constant", "50", NULL, ERROR));
    ASSERT_EQUAL(call(runtime, "first", 3), 61);
    ASSERT_EQUAL(call(runtime, "second", 3), 53);
    assert_int_equal(test_generation(runtime), generation);
}

// Binds "first" and "second" to versions 1 and 2 of one file.
static plugin_runtime *with_namesakes(void **state, const char *path) {
    plugin_runtime *runtime = with_kernels(state);
    ASSERT_OK(plugin_load(runtime, path,
                          LOAD_OPTIONS(.name = "one", .defines = PLUGIN_PAIRS({"VERSION", "1"})),
                          ERROR));
    ASSERT_OK(plugin_load(runtime, path,
                          LOAD_OPTIONS(.name = "two", .defines = PLUGIN_PAIRS({"VERSION", "2"})),
                          ERROR));
    mark(runtime, "first", "one/digits");
    mark(runtime, "second", "two/digits");
    return runtime;
}

static void two_inlined_plugins_keep_their_same_named_helpers(void **state) {
    plugin_runtime *runtime = with_namesakes(state, test_gpu_input("inlining/helped.cu"));
    await_inlined(runtime, "first");
    await_inlined(runtime, "second");
    ASSERT_EQUAL(call(runtime, "first", 0), 111);
    ASSERT_EQUAL(call(runtime, "second", 0), 222);
}

static void names_with_c_linkage_stay_apart_in_whichever_form(void **state) {
    plugin_runtime *runtime = with_namesakes(state, test_input("namesake.cu"));
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    ASSERT_EQUAL(call(runtime, "first", 0), 1111111);
    ASSERT_EQUAL(call(runtime, "second", 0), 2222222);
}

static void expect_reason(plugin_runtime *runtime, const char *slot, const char *words) {
    ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    expect_form(runtime, slot, PLUGIN_FORM_TABLE);
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    ASSERT_CONTAINS(test_slot_info(list, slot)->reason, words);
}

static void what_cannot_be_inlined_stays_on_the_table_and_says_why(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    ASSERT_OK(plugin_load_source(runtime, "debugged", test_adder("debugged", 3),
                                 LOAD_OPTIONS(.debug = true), ERROR));
    mark(runtime, "first", "debugged");
    mark(runtime, "second", "g");
    mark(runtime, "undeclared", "f");
    expect_reason(runtime, "first", "debugging");
    expect_reason(runtime, "undeclared", "PLUGIN_SLOT");
    expect_form(runtime, "second", PLUGIN_FORM_INLINED);
    ASSERT_EQUAL(call(runtime, "first", 0), 3);
}

static void a_plugin_that_overloads_a_built_in_function_is_inlined(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    mark(runtime, "first", "capturing");
    mark(runtime, "second", "g");
    await_inlined(runtime, "first");
    await_inlined(runtime, "second");
    ASSERT_EQUAL(call(runtime, "first", 0), 1.5);
    ASSERT_EQUAL(test_apply(runtime, "capturing", 0), 1.5);
}

static plugin_runtime *with_framework(void **state, const char *file) {
    plugin_runtime *runtime = test_runtime(state);
    if (!test_fits_built_inputs(runtime) ||
        !g_file_test(test_built_input(file), G_FILE_TEST_EXISTS))
        skip();
    ASSERT_OK(plugin_load_dispatcher(runtime, test_built_input(file), NULL, ERROR));
    test_load_adder(runtime, "f", 1);
    mark(runtime, "rule", "f");
    return runtime;
}

static void a_dispatcher_from_nvcc_is_inlined_into_if_it_has_lto_ir(void **state) {
    for (const char *const *file =
             PLUGIN_STRINGS("framework.ltoir", "framework_lto.o", "framework_both.o");
         *file; file++) {
        test_start(*state, NULL);
        plugin_runtime *runtime = with_framework(state, *file);
        await_inlined(runtime, "rule");
        if (test_on_gpu()) {
            ASSERT_OK(plugin_set(runtime, "box", "10", NULL, ERROR));
            ASSERT_EQUAL(test_run_kernel(runtime, "physics::step", 3), 3 + 1 + 10);
        }
    }
}

static void a_dispatcher_without_lto_ir_says_so(void **state) {
    expect_reason(with_framework(state, "framework.cubin"), "rule", "LTO");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_slot_serves_at_once_and_is_promoted),
        TEST(a_literal_struct_is_no_state_to_keep),
        TEST(the_kernel_no_longer_calls_through_the_table),
        TEST(every_change_is_right_at_once_and_promoted_again),
        TEST(a_rebind_during_promotion_wins),
        TEST(with_manual_commit_promotion_waits),
        TEST(another_commit_returns_a_slot_to_the_table),
        TEST(variables_are_carried_into_and_out_of_the_inlined_form),
        TEST(an_inlined_plugin_sees_values_that_the_host_sets),
        TEST(two_inlined_plugins_keep_their_same_named_helpers),
        TEST(names_with_c_linkage_stay_apart_in_whichever_form),
        TEST(what_cannot_be_inlined_stays_on_the_table_and_says_why),
        TEST(a_plugin_that_overloads_a_built_in_function_is_inlined),
        TEST(a_dispatcher_from_nvcc_is_inlined_into_if_it_has_lto_ir),
        TEST(a_dispatcher_without_lto_ir_says_so),
    };
    return RUN_TESTS(tests);
}
