// How the kernels for arrays join a generation. The fake driver loads them, and runs none.
#include "../architectures/each_gpu.h"
#include "../faults/scene.h"
#include "views.h"

static view *view_for(plugin_runtime *runtime, const plugin_element *element, layout how) {
    return view_new(runtime, element->type, how);
}

static plugin_status map_any(plugin_runtime *runtime, plugin_slot slot, layout in, layout out,
                             plugin_error **error) {
    const plugin_array_signature *signature = NULL;
    CHECK_OK(plugin_array_signature_of(runtime, slot, &signature, ERROR));
    g_autoptr(GPtrArray) views = g_ptr_array_new_with_free_func((GDestroyNotify)view_free);
    plugin_array arrays[PLUGIN_MAX_ARRAYS];
    const size_t inputs = signature->input_count;
    for (size_t i = 0; i < inputs + signature->output_count; i++) {
        view *v = i < inputs ? view_for(runtime, signature->inputs[i], in)
                             : view_for(runtime, signature->outputs[i - inputs], out);
        g_ptr_array_add(views, v);
        arrays[i] = v->array;
    }
    return plugin_array_map(runtime, slot, arrays, inputs, arrays + inputs, signature->output_count,
                            NULL, error);
}

static plugin_status map_row(plugin_runtime *runtime, const char *name, int64_t length) {
    const layout row = {1, {length}};
    return map_any(runtime, test_slot(runtime, name), row, row, ERROR);
}

static void find_argmax(plugin_runtime *runtime, layout in, int32_t axis) {
    layout kept = in;
    kept.shape[axis] = 1;
    g_autoptr(view) input = view_new(runtime, TYPE(FLOAT, 32), in);
    g_autoptr(view) output = view_new(runtime, STRUCT(gint64[2]), kept);
    ASSERT_OK(plugin_array_reduce(runtime, test_slot(runtime, "better"), &input->array, 1,
                                  &output->array,
                                  REDUCE_OPTIONS(.transform = test_slot(runtime, "candidate"),
                                                 .axes = &axis, .axis_count = 1),
                                  ERROR));
}

static void every_kind_of_element_compiles(void **state) {
    plugin_runtime *runtime = start_on(*state, REFERENCE_ARCHITECTURE);
    load_input(runtime, "types.cu");
    load_input(runtime, "integers.cu");
    const char *const names[] = {"scale",   "swap",      "turn",  "look_up", "push",
                                 "lighter", "last_byte", "split", "count"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const uint64_t before = test_generation(runtime);
        ASSERT_OK(map_row(runtime, names[i], 100));
        assert_int_equal(test_generation(runtime), before + 1);
    }
    expect_good_manners("after the maps");
}

static void every_method_loads_on_the_oldest_and_the_newest_gpu(void **state) {
    int ends[] = {REFERENCE_ARCHITECTURE, REFERENCE_ARCHITECTURE};
    for (const int *each = architectures(); *each; each++) {
        ends[0] = MIN(ends[0], *each);
        ends[1] = MAX(ends[1], *each);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        plugin_runtime *runtime = start_on(*state, ends[i]);
        load_input(runtime, "argmax.cu");
        const uint64_t before = test_generation(runtime);
        ASSERT_OK(map_row(runtime, "candidate", 100));
        ASSERT_OK(map_any(runtime, test_slot(runtime, "candidate"), (layout){2, {40, 40}, {1, 40}},
                          (layout){2, {40, 40}}, ERROR));
        find_argmax(runtime, (layout){2, {8, 1000}}, 0);
        find_argmax(runtime, (layout){2, {8, 1000}}, 1);
        assert_int_equal(test_generation(runtime), before + 4);
        expect_good_manners("after each method");
    }
}

static void a_kernel_serves_every_length_function_and_edit(void **state) {
    plugin_runtime *runtime = start_on(*state, REFERENCE_ARCHITECTURE);
    test_load_adder(runtime, "first", 1);
    ASSERT_OK(map_row(runtime, "first", 100));
    CUmodule before = fake_launched_module();
    const uint64_t generation = test_generation(runtime);
    test_load_adder(runtime, "first", 2);
    test_load_adder(runtime, "second", 3);
    ASSERT_OK(map_row(runtime, "first", 7));
    ASSERT_OK(map_row(runtime, "second", 54321));
    assert_int_equal(test_generation(runtime), generation + 2);
    assert_ptr_not_equal(fake_launched_module(), before);
}

// Stand-ins must not keep a function from being inlined, or the kernel would be refused.
static void a_kernel_is_specialised_for_its_functions(void **state) {
    plugin_runtime *runtime = start_on(*state, REFERENCE_ARCHITECTURE);
    load_input(runtime, "types.cu");
    load_input(runtime, "argmax.cu");
    const char *const names[] = {"scale", "turn", "look_up", "push", "swap", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        CUmodule modules[2];
        for (int round = 0; round < 2; round++) {
            if (names[i])
                ASSERT_OK(map_row(runtime, names[i], 100));
            else
                find_argmax(runtime, (layout){2, {8, 1000}}, 1);
            modules[round] = fake_launched_module();
            ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
        }
        CHECK(modules[0] != modules[1], "%s is not specialised", names[i] ? names[i] : "argmax");
    }
    ASSERT_CHECKS_PASSED();
}

static char *hash_of(plugin_runtime *runtime) {
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_prepare(transaction, ERROR));
    char *hash = g_strdup(plugin_transaction_hash(transaction));
    plugin_transaction_drop(transaction);
    return hash;
}

static void a_kernel_is_no_plugin(void **state) {
    plugin_runtime *runtime = start_on(*state, REFERENCE_ARCHITECTURE);
    test_load_adder(runtime, "first", 1);
    g_autofree char *before = hash_of(runtime);
    ASSERT_OK(map_row(runtime, "first", 100));
    g_autofree char *after = hash_of(runtime);
    assert_string_equal(before, after);
    g_autoptr(plugin_report) report = plugin_inspect(runtime);
    assert_int_equal(report->plugin_count, 1);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_LOADED, ""), 1);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, ""), 0);
}

static void nothing_waits_behind_a_persistent_kernel(G_GNUC_UNUSED void **state) {
    fake_reset();
    scene stage = scene_open();
    load_input(stage.runtime, "argmax.cu");
    plugin_persistent *endless = scene_start_endless(&stage);
    const plugin_array in = {stage.buffer,
                             plugin_array_device_of(stage.runtime),
                             1,
                             TYPE(FLOAT, 32),
                             &(int64_t){SCENE_ELEMENTS - 4},
                             NULL,
                             16};
    const plugin_array out = {stage.buffer, in.device, 0, STRUCT(gint64[2])};
    unsigned launches[2];
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(plugin_array_reduce(
            stage.runtime, test_slot(stage.runtime, "better"), &in, 1, &out,
            REDUCE_OPTIONS(.transform = test_slot(stage.runtime, "candidate")), ERROR));
        launches[i] = fake_endless_launches();
    }
    assert_int_equal(launches[1], launches[0]);
    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    scene_close(&stage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(every_kind_of_element_compiles),
        TEST_WITHOUT_RUNTIME(every_method_loads_on_the_oldest_and_the_newest_gpu),
        TEST_WITHOUT_RUNTIME(a_kernel_serves_every_length_function_and_edit),
        TEST_WITHOUT_RUNTIME(a_kernel_is_specialised_for_its_functions),
        TEST_WITHOUT_RUNTIME(a_kernel_is_no_plugin),
        cmocka_unit_test(nothing_waits_behind_a_persistent_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
