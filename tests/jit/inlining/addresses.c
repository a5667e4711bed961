// LTO removes functions whose addresses the table's form takes. That stands in the way of inlining
// only if the program may have stored one of those addresses.
#include "../architectures/each_gpu.h"
#include "inlining.h"

#define APPLY "__device__ __noinline__ float apply(float (*g)(float), float x) { return g(x); }\n"
#define HELPER "__device__ __noinline__ float h(float x) { return 2 * x; }\n"

static void load(plugin_runtime *runtime, const char *source) {
    ASSERT_OK(plugin_load_source(runtime, "f", source, NULL, ERROR));
}

static plugin_runtime *start_with(void **state, const char *more) {
    plugin_runtime *runtime = start_on(*state, REFERENCE_ARCHITECTURE);
    g_autofree char *source = g_strconcat("#include <gpuplug/device.cuh>\n"
                                          "PLUGIN_SLOT(rule, float(float));\n"
                                          "__global__ void run(float *x) { *x = rule(*x); }\n",
                                          more, NULL);
    plugin_transaction *transaction = plugin_transaction_new(runtime);
    ASSERT_OK(plugin_transaction_load_dispatcher(transaction, "kernels", source, NULL, ERROR));
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    return runtime;
}

static void a_plugin_may_pass_a_function_to_its_helper(void **state) {
    plugin_runtime *runtime = start_with(state, "");
    const char *const *sources = PLUGIN_STRINGS(
        HELPER APPLY "__device__ float f(float x) { return apply(h, x); }",
        "static " HELPER "static " APPLY "__device__ float f(float x) { return apply(h, x); }",
        "__device__ float h(float x) { return 2 * x; }\n"
        "__device__ float apply(float (*g)(float), float x) { return g(x); }\n"
        "__device__ float f(float x) { return apply(h, x); }",
        "inline " HELPER "template <class G> __device__ __noinline__ float apply(G g, float x) {\n"
        "    return g(x);\n"
        "}\n"
        "__device__ float f(float x) { return apply(h, x); }",
        APPLY "__device__ float f(float x) { return apply([](float y) { return 2 * y; }, x); }");
    for (const char *const *source = sources; *source; source++) {
        ASSERT_OK(plugin_load_source(
            runtime, "f", *source,
            LOAD_OPTIONS(.functions = (plugin_pair[]){{"f", "float(float)"}, {0}}), ERROR));
        assert_string_equal(inlining_obstacle(runtime), "");
        ASSERT_OK(plugin_inline(runtime, "rule", false, ERROR));
        ASSERT_OK(plugin_declare_slot(runtime, "rule", NULL, NULL, ERROR));
        ASSERT_OK(plugin_unload(runtime, "f", ERROR));
    }
}

static void an_unused_function_of_the_dispatcher_may_take_an_address(void **state) {
    plugin_runtime *runtime = start_with(
        state, HELPER "static __device__ float s(float x) { return 3 * x; }\n"
                      "__device__ float (*choose(int i))(float) { return i ? h : s; }\n");
    test_load_adder(runtime, "f", 1);
    assert_string_equal(inlining_obstacle(runtime), "");

    // Once a plugin has called it, its result may be anywhere.
    load(runtime, "__device__ float (*choose(int))(float);\n"
                  "__device__ float f(float x) { return choose(x)(x); }");
    test_load_adder(runtime, "f", 2);
    ASSERT_CONTAINS(inlining_obstacle(runtime), "would lose the address");
}

static void a_function_that_an_earlier_version_stored_is_not_given_up(void **state) {
    plugin_runtime *runtime = start_with(state, "__device__ float (*stored)(float);");
    load(runtime, "extern __device__ float (*stored)(float);\n" HELPER
                  "__device__ float f(float x) { stored = h; return x; }");
    load(runtime, HELPER "__device__ float f(float x) { return h(1) * x; }");
    ASSERT_CONTAINS(inlining_obstacle(runtime), "would lose the address of 'h(float)'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(a_plugin_may_pass_a_function_to_its_helper),
        TEST_WITHOUT_RUNTIME(an_unused_function_of_the_dispatcher_may_take_an_address),
        TEST_WITHOUT_RUNTIME(a_function_that_an_earlier_version_stored_is_not_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
