// Calling a slot that is empty, out of range or of another interface is no wild jump.
#include "inputs.h"

enum { BAD_SLOTS = 7 };

// Loads f, which adds 1, and lists every kind of slot that is not a live float(float).
static void make_bad_slots(plugin_runtime *runtime, plugin_slot bad[BAD_SLOTS]) {
    test_load_adder(runtime, "f", 1);
    test_load_adder(runtime, "g", 2);
    // A linker cannot tell this from a float(float): its arguments have the same sizes.
    ASSERT_OK(plugin_load_source(runtime, "whole", "__device__ int whole(int x) { return x; }",
                                 LOAD_OPTIONS(.interface = "int(int)"), ERROR));
    bad[0] = 0;
    bad[1] = test_slot(runtime, "whole");
    bad[2] = test_slot(runtime, "g");
    ASSERT_OK(plugin_declare_slot(runtime, "emptied", "g", &bad[3], ERROR));
    ASSERT_OK(plugin_bind(runtime, bad[3], 0, NULL, ERROR));
    ASSERT_OK(plugin_unload(runtime, "g", ERROR));
    bad[4] = bad[3] + 1;
    bad[5] = (plugin_slot)1 << 31;
    bad[6] = UINT32_MAX;
}

static void a_bad_slot_in_data_gives_zero_and_one_error(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_slot bad[BAD_SLOTS];
    make_bad_slots(runtime, bad);
    const plugin_slot f = test_slot(runtime, "f");
    for (size_t i = 0; i < BAD_SLOTS; i++) {
        float values[] = {10, 20, 30};
        const plugin_slot slots[] = {f, bad[i], f};
        plugin_slot *functions = test_upload(runtime, slots, sizeof slots);
        float *data = test_upload(runtime, values, sizeof values);
        ASSERT_OK(plugin_map_each(runtime, functions, data, data, 3, NULL, ERROR));
        const char *name = plugin_slot_name(runtime, bad[i]);
        ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), name ? name : "slot");
        test_download(runtime, values, data, sizeof values);
        ASSERT_EQUAL(values[0], 11);
        ASSERT_EQUAL(values[1], 0);
        ASSERT_EQUAL(values[2], 31);
        plugin_free(runtime, functions);
        plugin_free(runtime, data);
    }
}

static void an_operation_refuses_a_bad_slot_at_once(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    plugin_slot bad[BAD_SLOTS];
    make_bad_slots(runtime, bad);
    const plugin_slot f = test_slot(runtime, "f");
    double value = 5;
    void *data = test_upload(runtime, &value, sizeof value);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_map(runtime, bad[1], data, data, 1, NULL, ERROR),
                 "int(int)", "float(float)");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_map_double(runtime, f, data, data, 1, NULL, ERROR),
                 "double(double)");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_zip(runtime, f, data, data, data, 1, NULL, ERROR),
                 "float(float, float)");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_reduce(runtime, f, 0, data, data, 1, NULL, ERROR),
                 "float(float, float)");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_map(runtime, 0, data, data, 1, NULL, ERROR), "");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_map(runtime, bad[6], data, data, 1, NULL, ERROR),
                 "");
    test_download(runtime, &value, data, sizeof value);
    ASSERT_EQUAL(value, 5);
    plugin_free(runtime, data);
}

static void a_bad_call_inside_a_plugin_gives_zero_values(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_input("unbound.cu"), NULL, ERROR));
    float value = 5;
    float *data = test_upload(runtime, &value, sizeof value);
    ASSERT_OK(plugin_map(runtime, test_slot(runtime, "unbound"), data, data, 1, NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_wait(runtime, NULL, ERROR), "gives_");
    test_download(runtime, &value, data, sizeof value);
    ASSERT_EQUAL(value, 5);
    plugin_free(runtime, data);
}

static void the_next_launch_reports_it_and_launches_nothing(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_adder(runtime, "f", 1);
    float value = 5;
    plugin_slot *empty = test_upload(runtime, &(plugin_slot){0}, sizeof *empty);
    float *data = test_upload(runtime, &value, sizeof value);
    ASSERT_OK(plugin_map_each(runtime, empty, data, data, 1, NULL, ERROR));
    // A copy to pageable memory returns once the work before it is done.
    ASSERT_OK(plugin_copy(runtime, &value, data, sizeof value, NULL, ERROR));
    test_load_adder(runtime, "g", 2); // the error outlives its generation
    const plugin_slot f = test_slot(runtime, "f");
    ASSERT_FAILS(PLUGIN_ERROR_CALL, plugin_map(runtime, f, data, data, 1, NULL, ERROR), "slot");
    ASSERT_OK(plugin_map(runtime, f, data, data, 1, NULL, ERROR));
    test_download(runtime, &value, data, sizeof value);
    ASSERT_EQUAL(value, 1);
    plugin_free(runtime, empty);
    plugin_free(runtime, data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_bad_slot_in_data_gives_zero_and_one_error),
        TEST(an_operation_refuses_a_bad_slot_at_once),
        TEST(a_bad_call_inside_a_plugin_gives_zero_values),
        TEST(the_next_launch_reports_it_and_launches_nothing),
    };
    return RUN_TESTS(tests);
}
