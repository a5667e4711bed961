// Half and bfloat16 as variables and parameters, and in checks.
#include "views.h"

#include <stdlib.h>

static const char source[] =
    "#include <cuda_bf16.h>\n"
    "#include <cuda_fp16.h>\n"
    "__device__ __half gain;\n"
    "struct Shift { __nv_bfloat16 by; };\n"
    "PLUGIN_PARAMETERS(Shift, by);\n"
    "__device__ __nv_bfloat16 third(const Shift &shift, __half x) {\n"
    "    return __float2bfloat16(float(x) / 3 + float(x) * float(gain) + float(shift.by));\n"
    "}\n";

static plugin_status load(plugin_runtime *runtime, const plugin_check *checks) {
    return plugin_load_source(runtime, "third", source,
                              LOAD_OPTIONS(.interface = "__nv_bfloat16(__half)", .checks = checks),
                              ERROR);
}

static void they_are_set_from_text(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(load(runtime, NULL));
    ASSERT_OK(plugin_set(runtime, "gain", "0.5", NULL, ERROR));
    ASSERT_OK(plugin_set(runtime, "third.by", "-0.1", NULL, ERROR));
    char *text = NULL;
    ASSERT_OK(plugin_get(runtime, "third.by", &text, NULL, ERROR));
    assert_string_equal(text, "-0.1");
    free(text);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_set(runtime, "gain", "1e5", NULL, ERROR),
                 "__half, which cannot hold 100000");

    ASSERT_OK(plugin_set(runtime, "third.by", "-2", NULL, ERROR));
    g_autoptr(view) out = view_new(runtime, TYPE(BFLOAT, 16), (layout){0});
    ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "third"),
                               ARRAYS(SCALAR(TYPE(INT, 32), &(int){6})), &out->array, 1, NULL,
                               ERROR));
    AT(guint16, out, &out->layout, 0) = 0x4040; // 3
    view_check(out, 0);
}

static void a_check_allows_for_their_precision(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_FAILS(PLUGIN_ERROR_CHECK,
                 load(runtime, (const plugin_check[]){{.with = "10", .expect = "3.4"}, {0}}),
                 "3.33, where 3.4 was");
    ASSERT_OK(load(runtime, (const plugin_check[]){{.with = "10", .expect = "3.33333"}, {0}}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(they_are_set_from_text),
        TEST(a_check_allows_for_their_precision),
    };
    return RUN_TESTS(tests);
}
