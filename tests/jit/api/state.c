// Which variables keep their contents across which changes.
#include "inputs.h"

static const char *const initialised[] = {"add_plain", "add_in_file", "add_nested", "add_local"};

static void add_to_each(plugin_runtime *runtime, float amount, float expected) {
    for (size_t i = 0; i < G_N_ELEMENTS(initialised); i++) {
        const float found = test_apply(runtime, initialised[i], amount);
        if (found != expected)
            fail_msg("%s gave %g, not %g", initialised[i], found, expected);
    }
}

// Two generations, so that the one that was live before is gone, and cannot be pointed into.
static void change_something_else(plugin_runtime *runtime) {
    test_load_adder(runtime, "f", 1);
    ASSERT_OK(plugin_unload(runtime, "f", ERROR));
}

static void other_changes_leave_variables_alone(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "memory.cu", 1);
    add_to_each(runtime, 1, 11);
    ASSERT_EQUAL(test_apply(runtime, "add_zeroed", 5), 5);
    ASSERT_OK(plugin_set(runtime, "constant", "77", NULL, ERROR));
    change_something_else(runtime);
    add_to_each(runtime, 1, 12);
    ASSERT_EQUAL(test_apply(runtime, "add_zeroed", 5), 10);
    ASSERT_EQUAL(test_apply(runtime, "read_constant", 0), 77);
}

static void pointers_in_initialisers_stay_valid(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "memory.cu", 1);
    for (int round = 1; round <= 3; round++) {
        ASSERT_EQUAL(test_apply(runtime, "add_pointed", 1), 3 + round);
        ASSERT_EQUAL(test_apply(runtime, "add_mixed", 1), 4 + round + 100 * round);
        test_load_adder(runtime, "f", round);
    }
}

static void an_edit_and_a_rollback_start_from_initialisers(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "memory.cu", 1);
    add_to_each(runtime, 1, 11);
    ASSERT_EQUAL(test_apply(runtime, "add_zeroed", 5), 5);
    test_load_version(runtime, "memory.cu", 2);
    add_to_each(runtime, 2, 22);
    ASSERT_EQUAL(test_apply(runtime, "add_zeroed", 1), 1);
    ASSERT_EQUAL(test_apply(runtime, "read_constant", 0), 20);
    ASSERT_OK(plugin_rollback(runtime, "memory", ERROR));
    add_to_each(runtime, 3, 13);
}

static void marked_variables_survive_while_their_type_does(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "memory.cu", 1);
    ASSERT_EQUAL(test_apply(runtime, "add_marked", 1), 11);
    ASSERT_EQUAL(test_apply(runtime, "add_retyped", 1), 11);
    test_load_version(runtime, "memory.cu", 2);
    ASSERT_EQUAL(test_apply(runtime, "add_marked", 1), 12);
    ASSERT_EQUAL(test_apply(runtime, "add_retyped", 1), 21);
    ASSERT_OK(plugin_rollback(runtime, "memory", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "add_marked", 1), 13);
}

static void the_keep_option_marks_a_variable(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    for (int version = 1; version <= 2; version++) {
        ASSERT_OK(
            plugin_load(runtime, test_input("counter.cu"),
                        LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", version == 1 ? "1" : "2"}),
                                     .keep = PLUGIN_STRINGS("calls")),
                        ERROR));
        ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1000 * version + version);
    }
}

static void what_the_host_set_is_set_again(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "memory.cu", 1);
    ASSERT_OK(plugin_set(runtime, "plain", "50", NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "memory/constant", "60", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "add_plain", 1), 51);
    change_something_else(runtime);
    ASSERT_EQUAL(test_apply(runtime, "add_plain", 1), 52);

    test_load_version(runtime, "memory.cu", 2);
    ASSERT_EQUAL(test_apply(runtime, "add_plain", 1), 51);
    ASSERT_EQUAL(test_apply(runtime, "read_constant", 0), 60);
    ASSERT_OK(plugin_set(runtime, "constant", NULL, NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "read_constant", 0), 20);
    ASSERT_OK(plugin_rollback(runtime, "memory", ERROR));
    ASSERT_EQUAL(test_apply(runtime, "add_plain", 1), 51);
    ASSERT_EQUAL(test_apply(runtime, "read_constant", 0), 10);
}

static void a_set_value_is_converted_to_a_new_type(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "memory.cu", 1);
    ASSERT_OK(plugin_set(runtime, "retyped", "42", NULL, ERROR));
    test_load_version(runtime, "memory.cu", 2);
    ASSERT_EQUAL(test_apply(runtime, "add_retyped", 0.5F), 42.5);
}

static void load_options_set_variables_before_the_first_call(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_input("counter.cu"),
                          LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", "1"}),
                                       .variables = PLUGIN_PAIRS({"calls", "40"})),
                          ERROR));
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1041);
    change_something_else(runtime);
    ASSERT_EQUAL(test_apply(runtime, "counter", 0), 1042);
}

static void an_unloaded_plugin_starts_afresh(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "memory.cu", 1);
    ASSERT_EQUAL(test_apply(runtime, "add_marked", 1), 11);
    ASSERT_OK(plugin_unload(runtime, "memory", ERROR));
    test_load_version(runtime, "memory.cu", 1);
    ASSERT_EQUAL(test_apply(runtime, "add_marked", 1), 11);
}

static void a_byte_named_after_a_slot_is_state_too(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(
        plugin_load_source(runtime, "flagged",
                           "PLUGIN_SLOT(rule, float(float));\n"
                           "__device__ bool use_rule;\n"
                           "__device__ float flagged(float x) { return use_rule = !use_rule; }",
                           NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "flagged", 0), 1);
    test_load_adder(runtime, "unrelated", 1);
    ASSERT_EQUAL(test_number(runtime, "use_rule"), 1);
}

static void a_pointer_to_const_is_state(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(runtime, "sum",
                                 "__device__ const float *__restrict__ a, *volatile b;\n"
                                 "__device__ float sum(float x) { return (long)a + (long)b; }",
                                 NULL, ERROR));
    ASSERT_OK(plugin_write(runtime, "a", &(guint64){16}, sizeof(guint64), NULL, ERROR));
    ASSERT_OK(plugin_write(runtime, "b", &(guint64){4}, sizeof(guint64), NULL, ERROR));
    change_something_else(runtime);
    ASSERT_EQUAL(test_apply(runtime, "sum", 0), 20);
}

static void a_mutable_member_is_state(void **state) {
#define TALLY(step)                                                                                \
    "struct Tally { int step; mutable int sum; };\n"                                               \
    "__device__ const Tally tally = {" step ", 0}; PLUGIN_KEEP(tally);\n"                          \
    "__device__ float count(float x) { return tally.sum += tally.step; }"
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(runtime, "count", TALLY("1"), NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "count", 0), 1);
    change_something_else(runtime);
    ASSERT_OK(plugin_load_source(runtime, "count", "\n" TALLY("1"), NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "count", 0), 2);
    ASSERT_OK(plugin_load_source(runtime, "count", TALLY("5"), NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "count", 0), 5);
    ASSERT_OK(plugin_write(runtime, "tally", (int[]){5, 100}, 2 * sizeof(int), NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "count", 0), 105);
}

static void managed_variables_are_set_read_and_kept(void **state) {
#define MANAGED                                                                                    \
    "__managed__ float gain = 1; __managed__ int calls;\n"                                         \
    "namespace inner { static __managed__ int calls[2]; PLUGIN_KEEP(inner::calls); }\n"            \
    "__device__ float f(float x) { return gain * x + 10 * ++inner::calls[1] + ++calls; }\n"
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(runtime, "f", MANAGED, NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "gain", "100", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 1), 111);
    ASSERT_EQUAL(test_number(runtime, "calls"), 1);
    ASSERT_OK(plugin_load_source(runtime, "f", "\n" MANAGED, NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 1), 121);
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(runtime, "f", MANAGED "PLUGIN_KEEP(calls);", NULL, ERROR),
                 "'calls'", "full name");
    ASSERT_OK(plugin_load_source(runtime, "f", MANAGED "PLUGIN_KEEP(::calls);", NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 1), 132);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(other_changes_leave_variables_alone),
        TEST(pointers_in_initialisers_stay_valid),
        TEST(an_edit_and_a_rollback_start_from_initialisers),
        TEST(marked_variables_survive_while_their_type_does),
        TEST(the_keep_option_marks_a_variable),
        TEST(what_the_host_set_is_set_again),
        TEST(a_set_value_is_converted_to_a_new_type),
        TEST(load_options_set_variables_before_the_first_call),
        TEST(an_unloaded_plugin_starts_afresh),
        TEST(a_byte_named_after_a_slot_is_state_too),
        TEST(a_pointer_to_const_is_state),
        TEST(a_mutable_member_is_state),
        TEST(managed_variables_are_set_read_and_kept),
    };
    return RUN_TESTS(tests);
}
