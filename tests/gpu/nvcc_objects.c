// Objects from nvcc beside rewritten code. One with PTX is rewritten too; one without is not, and
// still trades pointers and variables with the rest.
#include "gpu.h"

static plugin_runtime *with_object(void **state, const char *file) {
    plugin_runtime *runtime = test_runtime(state);
    if (!test_fits_built_inputs(runtime))
        skip();
    plugin_transaction *all = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load_dispatcher(all, test_build_path("tests/gpu", file), NULL,
                                                 NULL, ERROR));
    ASSERT_OK(plugin_transaction_load_dispatcher(all, test_gpu_input("foreign/source_kernels.cu"),
                                                 NULL, NULL, ERROR));
    ASSERT_OK(plugin_transaction_load(all, test_gpu_input("foreign/guest.cu"), NULL, NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(all, ERROR));
    return runtime;
}

static void call_its_functions(plugin_runtime *runtime) {
    for (int round = 0; round < 2; round++) {
        ASSERT_EQUAL(test_apply(runtime, "takes", 10), 30);
        ASSERT_EQUAL(test_apply(runtime, "reads", 10), 30);
        test_move_code(runtime);
    }
}

static void pass_it_functions(plugin_runtime *runtime) {
    ASSERT_EQUAL(test_apply(runtime, "passes", 10), 11);
    test_edit(runtime, "foreign/guest.cu", "VERSION", "2");
    ASSERT_EQUAL(test_apply(runtime, "passes", 10), 12);
    test_apply(runtime, "leaves", 0);
    ASSERT_EQUAL(test_run_kernel(runtime, "call_kept", 10), 12);
}

static void share_variables(plugin_runtime *runtime) {
    ASSERT_EQUAL(test_run_kernel(runtime, "count_in_object", 0), 602);
    ASSERT_EQUAL(test_run_kernel(runtime, "count_in_source", 0), 703);
    test_move_code(runtime);
    ASSERT_EQUAL(test_run_kernel(runtime, "count_in_object", 0), 804);
    ASSERT_OK(plugin_set(runtime, "in_object", "0", NULL, ERROR));
    ASSERT_EQUAL(test_run_kernel(runtime, "count_in_source", 0), 105);
    ASSERT_EQUAL(test_number(runtime, "in_source"), 5);
}

#define DEFINE_TESTS(name, file)                                                                   \
    static void name##_gives_function_pointers(void **state) {                                     \
        call_its_functions(with_object(state, file));                                              \
    }                                                                                              \
    static void name##_takes_function_pointers(void **state) {                                     \
        pass_it_functions(with_object(state, file));                                               \
    }                                                                                              \
    static void name##_shares_variables(void **state) {                                            \
        share_variables(with_object(state, file));                                                 \
    }
#define ALL(name)                                                                                  \
    TEST(name##_gives_function_pointers), TEST(name##_takes_function_pointers),                    \
        TEST(name##_shares_variables)

DEFINE_TESTS(an_object_with_ptx, "with_ptx.o")
DEFINE_TESTS(an_object_without_ptx, "without_ptx.o")
DEFINE_TESTS(a_cubin, "without_ptx.cubin")

static void with_ptx_nothing_moves(void **state) {
    plugin_runtime *runtime = with_object(state, "with_ptx.o");
    void *before = NULL, *after = NULL;
    ASSERT_OK(plugin_variable_address(runtime, "in_object", &before, NULL, ERROR));
    test_apply(runtime, "leaves", 0);
    test_edit(runtime, "foreign/guest.cu", "VERSION", "2");
    test_move_code(runtime);
    ASSERT_EQUAL(test_run_kernel(runtime, "call_kept", 10), 12);
    ASSERT_OK(plugin_variable_address(runtime, "in_object", &after, NULL, ERROR));
    assert_ptr_equal(after, before);
    assert_int_equal(test_count_events(*state, PLUGIN_EVENT_WARNING, "PTX"), 0);
}

static void without_ptx_there_is_a_warning_and_no_address(void **state) {
    unsigned warnings = 0;
    for (const char *const *file = PLUGIN_STRINGS("without_ptx.o", "without_ptx.cubin"); *file;
         file++) {
        test_start(*state, NULL);
        plugin_runtime *runtime = with_object(state, *file);
        assert_true(test_count_events(*state, PLUGIN_EVENT_WARNING, "PTX") > warnings);
        warnings = test_count_events(*state, PLUGIN_EVENT_WARNING, "PTX");
        void *address = NULL;
        ASSERT_FAILS(PLUGIN_ERROR_UNSUPPORTED,
                     plugin_variable_address(runtime, "in_object", &address, NULL, ERROR),
                     "in_object");
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        ALL(an_object_with_ptx),
        ALL(an_object_without_ptx),
        ALL(a_cubin),
        TEST(with_ptx_nothing_moves),
        TEST(without_ptx_there_is_a_warning_and_no_address),
    };
    return RUN_TESTS_PAST_FAULTS(tests, argc, argv);
}
