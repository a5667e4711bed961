// A variable is state whatever it is called, and the toolkit's own constants are not.
#include "support.h"

static const char *const names[] = {
    "cuda::calls",    "cuda::std::calls", "thrust::calls", "cub::calls",      "std::calls",
    "gpuplug::calls", "_calls",           "__calls",       "__const_calls",   "__constant_calls",
    "__cudart_calls", "__unnamed_calls",  "calls_ZZ",      "gpuplug_records", "thrust::devices",
};

// Defines each name, and a function "count" that adds 1 to each and returns their sum.
static char *write_source(const char *storage) {
    GString *source = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *scope_end = g_strrstr(names[i], "::");
        if (scope_end)
            g_string_append_printf(source, "namespace %.*s { %s __device__ int %s; }\n",
                                   (int)(scope_end - names[i]), names[i], storage, scope_end + 2);
        else
            g_string_append_printf(source, "%s __device__ int %s;\n", storage, names[i]);
    }
    g_string_append(source, "__device__ float count(float) { return 0");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_append_printf(source, " + ++%s", names[i]);
    return g_string_free(g_string_append(source, "; }\n"), FALSE);
}

static void each_survives_another_load_and_can_be_set(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    int amount = 0;
    for (const char *const *storage = PLUGIN_STRINGS("", "static", "inline"); *storage; storage++) {
        g_autofree char *source = write_source(*storage);
        ASSERT_OK(plugin_load_source(runtime, "count", source, NULL, ERROR));
        ASSERT_EQUAL(test_apply(runtime, "count", 0), G_N_ELEMENTS(names));
        test_load_adder(runtime, "other", ++amount);
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            ASSERT_EQUAL(test_number(runtime, names[i]), 1);
            ASSERT_OK(plugin_set(runtime, names[i], "9", NULL, ERROR));
        }
        ASSERT_EQUAL(test_apply(runtime, "count", 0), 10 * G_N_ELEMENTS(names));
        ASSERT_OK(plugin_unload(runtime, "count", ERROR));
    }
}

static void one_byte_that_is_named_like_a_slot_is_state(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_source(runtime, "toggle",
                                 "PLUGIN_SLOT(rule, float(float));\n"
                                 "namespace seen { __device__ bool rule; }\n"
                                 "__device__ float toggle(float) { return seen::rule ^= true; }\n",
                                 NULL, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "toggle", 0), 1);
    test_load_adder(runtime, "other", 1);
    ASSERT_EQUAL(test_number(runtime, "seen::rule"), 1);
}

static void the_toolkits_constants_are_not_listed(void **state) {
    test_fixture *fixture = *state;
    test_start(fixture, &(plugin_runtime_options){.device = PLUGIN_DEVICE_NONE});
    ASSERT_OK(
        plugin_load_source(fixture->runtime, "rank",
                           "#include <cooperative_groups.h>\n"
                           "__device__ float rank(float) {\n"
                           "    return cooperative_groups::this_thread_block().thread_rank();\n"
                           "}\n",
                           NULL, ERROR));
    g_autoptr(plugin_report) report = plugin_inspect(fixture->runtime);
    assert_null(test_plugin_info(report, "rank")->variables[0].name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_survives_another_load_and_can_be_set),
        TEST(one_byte_that_is_named_like_a_slot_is_state),
        TEST_WITHOUT_RUNTIME(the_toolkits_constants_are_not_listed),
    };
    return RUN_TESTS(tests);
}
