// Homes, numbers and commits without new code, as far as they show in the fake driver's memory.
#include "scene.h"

static const char holder[] =
    "__device__ float helper(float x) { return x + VERSION; }\n"
    "__device__ int cells[4] = {VERSION};\n"
    "__device__ int *cell = cells + 2;\n"
    "__device__ float (*chosen)(float) = helper;\n"
    "__constant__ int *fixed = cells + 1;\n"
    "__device__ float holder(float x) { return chosen(x) + *cell + *fixed; }\n";

static plugin_runtime *start(void **state) {
    fake_reset();
    test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_GPU});
    return test_runtime(state);
}

static void finish(void **state) {
    g_clear_pointer(&((test_fixture *)*state)->runtime, plugin_runtime_destroy);
    expect_nothing_live("the test");
}

static void load_holder(plugin_runtime *runtime, const char *version) {
    ASSERT_OK(plugin_load_source(runtime, "holder", holder,
                                 LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", version})),
                                 ERROR));
}

static void *address_of(plugin_runtime *runtime, const char *name) {
    void *address = NULL;
    ASSERT_OK(plugin_variable_address(runtime, name, &address, NULL, ERROR));
    return address;
}

static void *pointer_in(plugin_runtime *runtime, const char *name) {
    void *pointer = NULL;
    ASSERT_OK(plugin_read(runtime, name, &pointer, sizeof pointer, NULL, ERROR));
    return pointer;
}

static void addresses_and_numbers_outlast_commits_on_each_architecture(void **state) {
    for (const int *architecture = (const int[]){75, 86, 90, 120, 0}; *architecture;
         architecture++) {
        fake_reset();
        fake.architecture = *architecture;
        test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_GPU});
        plugin_runtime *runtime = test_runtime(state);
        load_holder(runtime, "1");
        int *cells = address_of(runtime, "cells");
        const void *function = pointer_in(runtime, "chosen");
        assert_non_null(function);
        cells[3] = 9;
        test_load_adder(runtime, "another", 1);
        assert_int_equal(cells[3], 9);

        load_holder(runtime, "2");
        assert_ptr_equal(address_of(runtime, "cells"), cells);
        assert_memory_equal(cells, ((int[]){2, 0, 0, 0}), 4 * sizeof(int));
        assert_ptr_equal(pointer_in(runtime, "cell"), cells + 2);
        assert_ptr_equal(pointer_in(runtime, "fixed"), cells + 1);
        assert_ptr_equal(pointer_in(runtime, "chosen"), function);
        finish(state);
    }
}

static void a_function_of_another_type_gets_another_number(void **state) {
    plugin_runtime *runtime = start(state);
    const char *source = "__device__ T helper() { return 1; }\n"
                         "__device__ T (*chosen)() = helper;\n"
                         "__device__ float typed(float) { return chosen(); }\n";
    const void *numbers[3];
    const char *const types[] = {"int", "float", "int"};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        ASSERT_OK(plugin_load_source(runtime, "typed", source,
                                     LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"T", types[i]})),
                                     ERROR));
        numbers[i] = pointer_in(runtime, "chosen");
    }
    assert_ptr_not_equal(numbers[0], numbers[1]);
    assert_ptr_equal(numbers[0], numbers[2]);
    finish(state);
}

static void a_change_without_code_loads_nothing_and_parks_nobody(G_GNUC_UNUSED void **state) {
    fake_reset();
    scene stage = scene_open();
    plugin_persistent *endless = scene_start_endless(&stage);
    CUmodule module = scene_serving(&stage);
    const unsigned launches = fake_endless_launches();

    plugin_transaction *change = plugin_transaction_new(stage.runtime);
    ASSERT_OK(plugin_transaction_set(change, "gain", "3", ERROR));
    ASSERT_OK(plugin_transaction_instantiate(change, "copy", "edited", NULL, ERROR));
    ASSERT_OK(plugin_transaction_bind(change, "rule", "copy", ERROR));
    ASSERT_OK(plugin_transaction_commit(change, ERROR));

    assert_ptr_equal(scene_serving(&stage), module);
    assert_int_equal(fake_endless_launches(), launches);
    assert_int_equal(fake_target_of(module, test_slot(stage.runtime, "rule")),
                     test_slot(stage.runtime, "copy"));
    ASSERT_EQUAL(test_number(stage.runtime, "gain"), 3);
    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    scene_close(&stage);
}

// The wait for work that left no event would last for ever beside a kernel that is not parked.
static void untracked_work_costs_one_pause(G_GNUC_UNUSED void **state) {
    fake_reset();
    scene stage = scene_open();
    for (int i = 0; i < 1000; i++)
        ASSERT_OK(scene_launch(&stage));
    plugin_persistent *endless = scene_start_endless(&stage);
    const unsigned launches = fake_endless_launches();
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(
            plugin_declare_slot(stage.runtime, "rule", round ? "scale" : "edited", NULL, ERROR));
        assert_int_equal(fake_endless_launches(), launches + 1);
        for (int i = 0; i < 1000; i++)
            ASSERT_OK(scene_launch(&stage));
    }
    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    scene_close(&stage);
}

static void the_table_grows_without_a_load(G_GNUC_UNUSED void **state) {
    fake_reset();
    scene stage = scene_open();
    plugin_persistent *endless = scene_start_endless(&stage);
    CUmodule module = scene_serving(&stage);
    for (int i = 0; i < 700; i++) {
        g_autofree char *name = g_strdup_printf("slot%d", i);
        plugin_slot slot = 0;
        ASSERT_OK(plugin_declare_slot(stage.runtime, name, "edited", &slot, ERROR));
        assert_int_equal(fake_target_of(module, slot), test_slot(stage.runtime, "edited"));
    }
    ASSERT_OK(scene_rebind(&stage));
    assert_int_equal(fake_target_of(module, test_slot(stage.runtime, "rule")),
                     test_slot(stage.runtime, "edited"));
    assert_ptr_equal(scene_serving(&stage), module);
    ASSERT_OK(plugin_persistent_stop(endless, ERROR));
    scene_close(&stage);
}

static void a_large_write_to_a_kept_variable_outlasts_edits_and_reaches_a_twin(void **state) {
    enum { COUNT = 1 << 16 };
    plugin_runtime *runtime = start(state);
    const char *source = "__device__ float cells[1 << 16];\n"
                         "__device__ float large(float x) { return cells[int(x)] + VERSION; }\n";
    g_autofree float *cells = g_new0(float, COUNT);
    cells[COUNT - 1] = 10;
    ASSERT_OK(plugin_load_source(
        runtime, "large", source,
        LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", "1"}), .keep = PLUGIN_STRINGS("cells")),
        ERROR));
    ASSERT_OK(plugin_write(runtime, "cells", cells, COUNT * sizeof *cells, NULL, ERROR));
    ASSERT_OK(plugin_load_source(runtime, "large", source,
                                 LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"VERSION", "2"})), ERROR));
    plugin_host_function *function = NULL;
    ASSERT_OK(plugin_host_acquire(runtime, test_slot(runtime, "large"), "float(float)", &function,
                                  ERROR));
    ASSERT_EQUAL(test_call(function, COUNT - 1), 12);
    plugin_host_release(function);
    finish(state);
}

static void a_variable_of_the_dispatchers_name_is_a_warning_or_shared(void **state) {
    plugin_runtime *runtime = start(state);
    const char *source = "__device__ float gain = 2;\n"
                         "__constant__ float bias;\n"
                         "__device__ float *seen = &gain;\n"
                         "__device__ float copy(float x) { return gain * x + bias; }\n";
    ASSERT_OK(plugin_load_dispatcher_source(
        runtime, "kernels", "__device__ float gain = 2;\n__constant__ float bias;\n", NULL, ERROR));
    ASSERT_OK(plugin_load_source(runtime, "copy", source, NULL, ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "option 'share'"), 2);
    assert_ptr_not_equal(pointer_in(runtime, "seen"), address_of(runtime, "kernels/gain"));

    ASSERT_OK(plugin_load_source(runtime, "copy", source,
                                 LOAD_OPTIONS(.share = PLUGIN_STRINGS("gain", "bias")), ERROR));
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "option 'share'"), 2);
    assert_ptr_equal(pointer_in(runtime, "seen"), address_of(runtime, "kernels/gain"));

    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_source(runtime, "copy", source,
                                    LOAD_OPTIONS(.share = PLUGIN_STRINGS("seen")), ERROR),
                 "'seen' is used, but defined neither");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND,
                 plugin_load_source(runtime, "copy", source,
                                    LOAD_OPTIONS(.share = PLUGIN_STRINGS("gian")), ERROR),
                 "no variable 'gian' to share");
    finish(state);
}

// The words that lead to the homes would not fit beside the array.
static void words_make_way_for_constants(void **state) {
    plugin_runtime *runtime = start(state);
    g_autoptr(GString) source = g_string_new("__constant__ char full[65536 - 2048];\n");
    g_autoptr(GString) sum = g_string_new("full[int(x)]");
    for (int i = 0; i < 300; i++) {
        g_string_append_printf(source, "__device__ float v%d;\n", i);
        g_string_append_printf(sum, " + v%d", i);
    }
    g_string_append_printf(source, "__device__ float many(float x) { return %s; }\n", sum->str);
    ASSERT_OK(plugin_load_source(runtime, "many", source->str, NULL, ERROR));
    assert_non_null(address_of(runtime, "v299"));
    finish(state);
}

int main(void) {
    fake_reset();
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(addresses_and_numbers_outlast_commits_on_each_architecture),
        TEST_WITHOUT_RUNTIME(a_function_of_another_type_gets_another_number),
        cmocka_unit_test(a_change_without_code_loads_nothing_and_parks_nobody),
        cmocka_unit_test(untracked_work_costs_one_pause),
        cmocka_unit_test(the_table_grows_without_a_load),
        TEST_WITHOUT_RUNTIME(a_large_write_to_a_kept_variable_outlasts_edits_and_reaches_a_twin),
        TEST_WITHOUT_RUNTIME(a_variable_of_the_dispatchers_name_is_a_warning_or_shared),
        TEST_WITHOUT_RUNTIME(words_make_way_for_constants),
    };
    test_begin();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
