// Runtimes share the program's contexts, and leave each thread's current one as it was.
#include "gpu.h"

#include <cuda.h>
#include <cudaTypedefs.h>

static struct {
    PFN_cuCtxCreate_v12050 create;
    PFN_cuCtxDestroy_v4000 destroy;
    PFN_cuCtxGetCurrent_v4000 get_current;
    PFN_cuCtxSetCurrent_v4000 set_current;
    PFN_cuPointerGetAttribute_v4000 pointer_attribute;
} driver;

static void find(const char *name, unsigned version, void *function) {
    ASSERT_CUDA(cudaGetDriverEntryPointByVersion(name, function, version, cudaEnableDefault, NULL));
}

// A new context, which is current.
static CUcontext make_context(void) {
    find("cuCtxCreate", 12050, &driver.create);
    find("cuCtxDestroy", 4000, &driver.destroy);
    find("cuCtxGetCurrent", 4000, &driver.get_current);
    find("cuCtxSetCurrent", 4000, &driver.set_current);
    find("cuPointerGetAttribute", 4000, &driver.pointer_attribute);
    CUcontext context = NULL;
    assert_int_equal(driver.create(&context, NULL, 0, 0), CUDA_SUCCESS);
    return context;
}

static void expect_current(CUcontext expected) {
    CUcontext current = NULL;
    assert_int_equal(driver.get_current(&current), CUDA_SUCCESS);
    assert_ptr_equal(current, expected);
}

static CUcontext context_of(plugin_runtime *runtime) {
    void *memory = NULL;
    CUcontext context = NULL;
    ASSERT_OK(plugin_allocate(runtime, 4, &memory, ERROR));
    assert_int_equal(
        driver.pointer_attribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)memory),
        CUDA_SUCCESS);
    plugin_free(runtime, memory);
    return context;
}

// Makes a runtime, uses it in every way and destroys it, all with `current` as this thread's
// context. Returns the context that the runtime used.
static CUcontext use_runtime(const plugin_runtime_options *options, CUcontext current) {
    assert_int_equal(driver.set_current(current), CUDA_SUCCESS);
    plugin_runtime *runtime = NULL;
    ASSERT_OK(plugin_runtime_create(options, &runtime, ERROR));
    expect_current(current);
    test_load_folder(runtime, "ordering");
    test_load_adder(runtime, "f", 1);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load_source(runtime, "f", "not C++", NULL, ERROR), "");
    expect_current(current);
    ASSERT_OK(plugin_set(runtime, "bias", "10", NULL, ERROR));
    ASSERT_OK(
        plugin_bind(runtime, test_slot(runtime, "rule"), test_slot(runtime, "f"), NULL, ERROR));
    ASSERT_EQUAL(test_run_kernel(runtime, "apply_rule", 0), 11);
    ASSERT_EQUAL(test_apply(runtime, "f", 1), 2);
    ASSERT_OK(plugin_kernel_occupancy(test_kernel(runtime, "count"), 32, 0, NULL, NULL, ERROR));
    CUcontext used = context_of(runtime);
    expect_current(current);
    plugin_runtime_destroy(runtime);
    expect_current(current);
    return used;
}

static void a_runtime_uses_the_right_context_and_leaves_the_current_one(void **state) {
    CUcontext own = make_context();
    CUcontext primary = context_of(test_runtime(state));
    assert_ptr_not_equal(primary, own);
    const plugin_runtime_options *given = PLUGIN_OPTIONS(plugin_runtime_options, .context = own);
    const plugin_runtime_options *by_ordinal =
        PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU);
    assert_ptr_equal(use_runtime(given, NULL), own);
    assert_ptr_equal(use_runtime(given, primary), own);
    assert_ptr_equal(use_runtime(NULL, own), own);
    assert_ptr_equal(use_runtime(by_ordinal, own), primary);
    assert_ptr_equal(use_runtime(NULL, NULL), primary);
    assert_int_equal(driver.destroy(own), CUDA_SUCCESS);
}

static void runtimes_share_compiled_code_and_nothing_else(void **state) {
    const plugin_runtime_options *options =
        PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_GPU,
                       .cache_directory = test_path(*state, "cache"));
    test_start(*state, options);
    plugin_runtime *first = test_runtime(state), *second = NULL;
    ASSERT_OK(plugin_runtime_create(options, &second, ERROR));
    test_load_version(first, "counter.cu", 1);
    test_load_version(second, "counter.cu", 1);
    g_autoptr(plugin_report) of_first = plugin_inspect(first);
    g_autoptr(plugin_report) of_second = plugin_inspect(second);
    assert_false(test_plugin_info(of_first, "counter")->cached);
    assert_true(test_plugin_info(of_second, "counter")->cached);
    assert_string_equal(of_first->hash, of_second->hash);
    assert_int_equal(test_slot(first, "counter"), test_slot(second, "counter"));

    ASSERT_EQUAL(test_apply(first, "counter", 0), 1001);
    ASSERT_EQUAL(test_apply(second, "counter", 0), 1001);
    test_load_version(second, "counter.cu", 2);
    ASSERT_EQUAL(test_apply(second, "counter", 0), 2001);
    plugin_runtime_destroy(second);
    ASSERT_EQUAL(test_apply(first, "counter", 0), 1002);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_runtime_uses_the_right_context_and_leaves_the_current_one),
        TEST(runtimes_share_compiled_code_and_nothing_else),
    };
    return RUN_TESTS(tests);
}
