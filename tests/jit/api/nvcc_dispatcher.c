// Dispatcher code from nvcc, in each of its forms. The build compiles it for sm_90.
#include "inputs.h"

// On the twin's run there is nothing to launch the kernels on, so the code is only linked.
static plugin_runtime *for_sm_90(test_fixture *fixture) {
    if (!test_on_gpu())
        test_start(fixture, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                           .architecture = "sm_90"));
    else if (!test_fits_built_inputs(fixture->runtime))
        skip();
    return fixture->runtime;
}

typedef enum contents { ALL_FUNCTIONS, ONLY_LTO_IR } contents;

static void link_and_run(test_fixture *fixture, const char *file, contents held) {
    plugin_runtime *runtime = for_sm_90(fixture);
    ASSERT_OK(plugin_load_dispatcher(runtime, test_built_input(file), NULL, ERROR));
    ASSERT_OK(plugin_load(runtime, test_input("client.cu"), NULL, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, "float(float)");
    assert_int_equal(list->count, 3);
    assert_int_equal(test_slot_info(list, "rule")->kind, PLUGIN_SLOT_NAMED);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "client", NULL, ERROR));
    const char *caller = "__device__ float unmarked(float);\n"
                         "__device__ float caller(float x) { return unmarked(x); }\n";
    if (held == ONLY_LTO_IR)
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                     plugin_load_source(runtime, "caller", caller, NULL, ERROR), "unmarked");
    else
        ASSERT_OK(plugin_load_source(runtime, "caller", caller, NULL, ERROR));
    if (!test_on_gpu())
        return;

    ASSERT_EQUAL(test_run_kernel(runtime, "physics::step", 3), 2 * 3 + 100 + 100);
    ASSERT_OK(plugin_set(runtime, "box", "10", NULL, ERROR));
    test_load_adder(runtime, "f", 1);
    ASSERT_EQUAL(test_run_kernel(runtime, "physics::step", 3), 2 * 3 + 10 + 10);
    ASSERT_EQUAL(test_number(runtime, "steps"), 2);
    ASSERT_EQUAL(test_apply(runtime, "doubled", 4), 8);
    if (held == ALL_FUNCTIONS)
        ASSERT_EQUAL(test_apply(runtime, "caller", 4), 12);
}

static void an_object(void **state) {
    link_and_run(*state, "framework.o", ALL_FUNCTIONS);
}

static void an_object_with_lto_ir(void **state) {
    link_and_run(*state, "framework_lto.o", ONLY_LTO_IR);
}

static void an_object_with_machine_code_and_lto_ir(void **state) {
    link_and_run(*state, "framework_both.o", ALL_FUNCTIONS);
}

static void a_fatbin(void **state) {
    link_and_run(*state, "framework.fatbin", ALL_FUNCTIONS);
}

static void a_cubin(void **state) {
    link_and_run(*state, "framework.cubin", ALL_FUNCTIONS);
}

static void ptx(void **state) {
    link_and_run(*state, "framework.ptx", ALL_FUNCTIONS);
}

static void lto_ir(void **state) {
    link_and_run(*state, "framework.ltoir", ONLY_LTO_IR);
}

static void input_that_is_not_relocatable_is_refused(void **state) {
    plugin_runtime *runtime = for_sm_90(*state);
    const char *const *file =
        PLUGIN_STRINGS("standalone.o", "standalone.fatbin", "standalone.cubin");
    for (; *file; file++)
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                     plugin_load_dispatcher(runtime, test_built_input(*file), NULL, ERROR), *file,
                     "-dc");
}

static void a_damaged_file_is_refused(void **state) {
    test_start(*state,
               PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                              .architecture = "sm_90",
                              .limits = PLUGIN_OPTIONS(plugin_limits, .compile_ms = 15000)));
    plugin_runtime *runtime = test_runtime(state);
    const char *const *file =
        PLUGIN_STRINGS("framework.o", "framework.fatbin", "framework.cubin", "framework.ltoir");
    for (; *file; file++) {
        g_autofree char *bytes = NULL;
        size_t size = 0;
        assert_true(g_file_get_contents(test_built_input(*file), &bytes, &size, NULL));
        const char *path = test_path(*state, *file);
        assert_true(g_file_set_contents(path, bytes, (gssize)size / 2, NULL));
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load_dispatcher(runtime, path, NULL, ERROR),
                     *file);
    }
    test_load_adder(runtime, "f", 1);
}

static void a_cubin_for_another_architecture_is_refused(void **state) {
    test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                      .architecture = "sm_80"));
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE,
                 plugin_load_dispatcher(test_runtime(state), test_built_input("framework.cubin"),
                                        NULL, ERROR),
                 "sm_80");
}

static void the_dispatcher_cannot_be_unloaded_from_under_a_plugin(void **state) {
    plugin_runtime *runtime = for_sm_90(*state);
    ASSERT_OK(plugin_load_dispatcher(runtime, test_built_input("framework.o"), NULL, ERROR));
    ASSERT_OK(plugin_load(runtime, test_input("client.cu"), NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_unload(runtime, "framework", ERROR), "client");
    ASSERT_OK(plugin_unload(runtime, "client", ERROR));
    ASSERT_OK(plugin_unload(runtime, "framework", ERROR));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_object),
        TEST(an_object_with_lto_ir),
        TEST(an_object_with_machine_code_and_lto_ir),
        TEST(a_fatbin),
        TEST(a_cubin),
        TEST(ptx),
        TEST(lto_ir),
        TEST(input_that_is_not_relocatable_is_refused),
        TEST(a_damaged_file_is_refused),
        TEST(a_cubin_for_another_architecture_is_refused),
        TEST(the_dispatcher_cannot_be_unloaded_from_under_a_plugin),
    };
    return RUN_TESTS(tests);
}
