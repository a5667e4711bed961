// The rewrite that gives variables homes and functions numbers changes no file's results.
#include "cases.h"

#include <string.h>

// Some files keep state, so both forms get the same calls in the same order.
static const float inputs[] = {2, 1, 1.5F, 2};

// The files in neighbours/ test themselves, and may assert that they are given 2.
static float input_for(const source_case *item, size_t call) {
    return strstr(item->path, "/neighbours/") ? 2 : inputs[call];
}

static void start(test_fixture *fixture, gboolean rewritten) {
    if (!rewritten)
        g_setenv("GPUPLUG_REWRITE", "0", TRUE);
    test_start(fixture, NULL);
    g_unsetenv("GPUPLUG_REWRITE");
}

static GArray *all_results(test_fixture *fixture, gboolean rewritten) {
    start(fixture, rewritten);
    plugin_transaction *transaction = plugin_transaction_new(fixture->runtime);
    for (const source_case *item = source_cases(); item->name; item++) {
        if (item->has_value)
            source_case_add(item, transaction);
    }
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    GArray *results = g_array_new(FALSE, FALSE, sizeof(float));
    for (const source_case *item = source_cases(); item->name; item++) {
        for (size_t i = 0; item->has_value && i < G_N_ELEMENTS(inputs); i++) {
            const float result = test_apply(fixture->runtime, item->slot, input_for(item, i));
            g_array_append_val(results, result);
        }
    }
    return results;
}

static void every_file_gives_the_same_bits(void **state) {
    g_autoptr(GArray) plain = all_results(*state, FALSE);
    g_autoptr(GArray) rewritten = all_results(*state, TRUE);
    guint at = 0;
    for (const source_case *item = source_cases(); item->name; item++) {
        for (size_t i = 0; item->has_value && i < G_N_ELEMENTS(inputs); i++, at++)
            CHECK(g_array_index(plain, guint32, at) == g_array_index(rewritten, guint32, at),
                  "%s gave %.9g for %g when plain, and %.9g when rewritten", item->path,
                  g_array_index(plain, float, at), input_for(item, i),
                  g_array_index(rewritten, float, at));
    }
    assert_true(at > 0);
    ASSERT_CHECKS_PASSED();
}

static void only_the_rewritten_form_keeps_an_address(void **state) {
    for (int rewritten = 0; rewritten <= 1; rewritten++) {
        start(*state, rewritten);
        plugin_runtime *runtime = test_runtime(state);
        ASSERT_OK(plugin_load_source(runtime, "f",
                                     "__device__ float value, *stored;\n"
                                     "__device__ float f(float store) {\n"
                                     "    if (store) stored = &value;\n"
                                     "    return stored == &value;\n"
                                     "}\n",
                                     NULL, ERROR));
        ASSERT_EQUAL(test_apply(runtime, "f", 1), 1);
        test_load_adder(runtime, "unrelated", 1);
        ASSERT_EQUAL(test_apply(runtime, "f", 0), rewritten);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(only_the_rewritten_form_keeps_an_address),
        TEST_WITHOUT_RUNTIME(every_file_gives_the_same_bits),
    };
    return RUN_TESTS(tests);
}
