// What the library adds to the code that it links, and so to each call and each load.
#include "support.h"

#include "toolchain/object/cubin.h"
#include "transaction/runtime.h"

// Whether a kernel with this body looks up a function's number, as a checked call does.
static bool looks_up(plugin_runtime *runtime, const char *body) {
    g_autofree char *source =
        g_strconcat("#include <gpuplug/device.cuh>\n"
                    "PLUGIN_INTERFACE(rule, float(float));\nPLUGIN_SLOT(step, rule);\n"
                    "template <class F> __device__ float twice(F f, float x) { return f(f(x)); }\n"
                    "PLUGIN_LOOP(run, rule, twice, float(float));\n"
                    "__global__ void k(float *x, plugin_ref<rule> ref, float (*pointer)(float)) {",
                    body, "}\n", NULL);
    ASSERT_OK(plugin_load_dispatcher_source(runtime, "kernels", source, NULL, ERROR));
    const gp_unit *unit = g_hash_table_lookup(runtime->model->units, "kernels");
    return unit->object->looks_up_functions;
}

static void only_a_call_through_a_users_pointer_is_checked(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    assert_true(looks_up(runtime, "*x = pointer(*x);"));
    assert_false(looks_up(runtime, "*x = ref(*x);"));
    assert_false(looks_up(runtime, "*x = step(*x);"));
    assert_false(looks_up(runtime, "*x = run(ref, *x);"));
}

// The driver takes microseconds over each variable, at every load and every unload.
static void the_librarys_kernels_bring_no_stray_variables(void **state) {
    GP_EACH_SYMBOL(symbol, test_runtime(state)->builtin->object->cubin) {
        if (symbol->defined && symbol->kind == GP_SYMBOL_GLOBAL)
            ASSERT_CONTAINS(symbol->name, "gpuplug_record");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_a_call_through_a_users_pointer_is_checked),
        TEST(the_librarys_kernels_bring_no_stray_variables),
    };
    return RUN_TESTS(tests);
}
