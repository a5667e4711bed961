// The program's own kernels: finding them, their attributes, and each way of launching them.
#include "gpu.h"

#include <cuda.h>

// The slot "rule" is bound to f, which adds 1.
static plugin_runtime *with_kernels(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "launching");
    test_load_adder(runtime, "f", 1);
    ASSERT_OK(plugin_declare_slot(runtime, "rule", "f", NULL, ERROR));
    return runtime;
}

static int attribute(plugin_kernel *kernel, CUfunction_attribute which) {
    int value = 0;
    ASSERT_OK(plugin_kernel_get_attribute(kernel, which, &value, ERROR));
    return value;
}

static void kernels_are_found_by_their_cpp_names(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    ASSERT_EQUAL(test_run_kernel(runtime, "physics::step", 4), 5);
    ASSERT_EQUAL(test_run_kernel(runtime, "unmangled", 4), 7);
    ASSERT_EQUAL(test_run_kernel(runtime, "store(float *)", 4), 1);
    assert_ptr_not_equal(test_kernel(runtime, "store(float*, int)"),
                         test_kernel(runtime, "store(float *)"));
    plugin_kernel *kernel = NULL;
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, plugin_kernel_get(runtime, "store", &kernel, ERROR),
                 "store(float*)", "store(float*, int)");
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND, plugin_kernel_get(runtime, "absent", &kernel, ERROR),
                 "absent");
}

static void a_handle_follows_reloads_on_the_programs_stream(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    plugin_kernel *kernel = test_kernel(runtime, "apply_rule");
    cudaStream_t stream = test_stream();
    float *value = NULL, result = 0;
    ASSERT_CUDA(cudaMalloc((void **)&value, sizeof *value));
    ASSERT_CUDA(cudaMemsetAsync(value, 0, sizeof *value, stream));
    for (int amount = 1; amount <= 3; amount++) {
        test_load_adder(runtime, "f", amount);
        ASSERT_OK(test_launch(kernel, 1, 1, stream, ARGUMENTS(&value), ERROR));
    }
    ASSERT_CUDA(cudaMemcpyAsync(&result, value, sizeof result, cudaMemcpyDeviceToHost, stream));
    ASSERT_CUDA(cudaStreamSynchronize(stream));
    ASSERT_EQUAL(result, 1 + 2 + 3);
    ASSERT_CUDA(cudaFree(value));

    ASSERT_OK(plugin_unload(runtime, "kernels", ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_NOT_FOUND,
                 test_launch(kernel, 1, 1, stream, ARGUMENTS(&value), ERROR), "apply_rule");
}

static void zeros_in_a_shape_mean_one_or_no_work(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    plugin_kernel *kernel = test_kernel(runtime, "shape");
    unsigned *digits = test_mapped(sizeof *digits);
    static const struct {
        plugin_launch_config config;
        unsigned digits;
    } cases[] = {
        {{.grid = {0, 2, 2}, .block = {1}}, 0},
        {{.grid = {2, 0, 3}, .block = {4, 5}}, 213451},
        {{.grid = {2, 3, 4}, .block = {5, 6, 7}}, 234567},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        plugin_launch_config config = cases[i].config;
        config.size = sizeof config;
        ASSERT_OK(plugin_launch(kernel, &config, ARGUMENTS(&digits), ERROR));
        ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
        assert_int_equal(*digits, cases[i].digits);
    }
}

static void a_checked_launch_counts_and_measures_arguments(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    plugin_kernel *kernel = test_kernel(runtime, "store(float*, int)");
    const plugin_launch_config *one =
        PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {1});
    float *value = test_mapped(sizeof *value);
    int number = 9;
    void *const *arguments = ARGUMENTS(&value, &number, &number);
    const size_t right[] = {8, 4, 4}, wrong[] = {8, 8};
    for (size_t count = 1; count <= 3; count += 2)
        ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                     plugin_launch_checked(kernel, one, arguments, right, count, ERROR), "store");
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_launch_checked(kernel, one, arguments, wrong, 2, ERROR), "4", "8");
    ASSERT_OK(plugin_launch_checked(kernel, one, arguments, right, 2, ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    ASSERT_EQUAL(*value, 9);
}

static void a_bad_call_stops_the_next_launch(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    ASSERT_OK(plugin_bind(runtime, test_slot(runtime, "rule"), 0, NULL, ERROR));
    float *value = test_mapped(sizeof *value);
    *value = 5;
    ASSERT_OK(
        test_launch(test_kernel(runtime, "apply_rule"), 1, 1, NULL, ARGUMENTS(&value), ERROR));
    ASSERT_CUDA(cudaStreamSynchronize(NULL));
    plugin_kernel *step = test_kernel(runtime, "physics::step");
    ASSERT_FAILS(PLUGIN_ERROR_CALL, test_launch(step, 1, 1, NULL, ARGUMENTS(&value), ERROR),
                 "rule");
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    ASSERT_EQUAL(*value, 0);
}

static void a_template_instance_is_compiled_when_it_is_named(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    ASSERT_OK(plugin_load_source(runtime, "halve", "__device__ void halve(double *x) { *x /= 2; }",
                                 LOAD_OPTIONS(.interface = "void(double *)"), ERROR));
    plugin_slot halve = test_slot(runtime, "halve");
    double *value = test_mapped(sizeof *value);
    *value = 12;
    int extra = 30;
    plugin_kernel *plain = test_kernel(runtime, "with_callback<double>");
    plugin_kernel *variadic = test_kernel(runtime, "with_callback<double, int>");
    ASSERT_OK(test_launch(plain, 1, 1, NULL, ARGUMENTS(&halve, &value), ERROR));
    ASSERT_OK(test_launch(variadic, 1, 1, NULL, ARGUMENTS(&halve, &value, &extra), ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    ASSERT_EQUAL(*value, 33);
}

static void instances_in_the_options_are_compiled_at_once(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load_dispatcher(runtime, test_gpu_input("launching/kernels.cu"),
                                     LOAD_OPTIONS(.kernels = PLUGIN_STRINGS("with_callback<int>")),
                                     ERROR));
    const uint64_t generation = test_generation(runtime);
    assert_non_null(test_kernel(runtime, "with_callback<int>"));
    assert_int_equal(test_generation(runtime), generation);
}

static void attributes_and_occupancy_hold_across_reloads(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    plugin_kernel *kernel = test_kernel(runtime, "through_shared");
    const int bytes = test_device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 1024;
    ASSERT_OK(plugin_kernel_set_attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                          bytes, ERROR));
    test_load_adder(runtime, "f", 2);
    assert_int_equal(attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES), bytes);
    test_load_adder(runtime, "f", 3);

    float *value = test_mapped(sizeof *value);
    unsigned last = bytes / sizeof(float) - 1;
    ASSERT_OK(plugin_launch(
        kernel,
        PLUGIN_OPTIONS(plugin_launch_config, .grid = {1}, .block = {1}, .shared_bytes = bytes),
        ARGUMENTS(&value, &last), ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    ASSERT_EQUAL(*value, 3);

    unsigned per_multiprocessor = 0, per_device = 0;
    ASSERT_OK(plugin_kernel_occupancy(kernel, 32, bytes, &per_multiprocessor, &per_device, ERROR));
    assert_int_equal(per_multiprocessor, 1);
    assert_int_equal(per_device, test_device_attribute(cudaDevAttrMultiProcessorCount));
}

static void a_heavy_plugin_lowers_its_callers_occupancy(void **state) {
    plugin_runtime *runtime = with_kernels(state);
    plugin_kernel *kernel = test_kernel(runtime, "apply_rule");
    unsigned with = 0, without = 0;
    ASSERT_OK(plugin_kernel_occupancy(kernel, 128, 0, &with, NULL, ERROR));
    assert_in_range(attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS), 48, 64);
    assert_int_equal(attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 1024);
    ASSERT_OK(plugin_unload(runtime, "heavy", ERROR));
    ASSERT_OK(plugin_kernel_occupancy(kernel, 128, 0, &without, NULL, ERROR));
    assert_in_range(with, 1, without - 1);
}

static void launch_bounds_lower_the_register_cap(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_gpu_input("bounded/heavy.cu"), NULL, ERROR));
    ASSERT_OK(plugin_load_dispatcher(runtime, test_gpu_input("bounded/kernels.cu"), NULL, ERROR));
    g_autoptr(plugin_slot_list) list = test_list(runtime, NULL);
    assert_in_range(test_slot_info(list, "heavy/heavy")->registers, 1, 32);

    plugin_slot heavy = test_slot(runtime, "heavy");
    float *output = test_mapped(1024 * sizeof *output);
    ASSERT_OK(test_launch(test_kernel(runtime, "crowded"), 1, 1024, NULL,
                          ARGUMENTS(&heavy, &output), ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    ASSERT_EQUAL(output[1023], (48 * 3 + 1128) * 8);
}

static void a_cooperative_launch_fills_the_device(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_folder(runtime, "cooperative");
    test_load_adder(runtime, "f", 1);
    plugin_kernel *kernel = test_kernel(runtime, "rotate");
    plugin_slot f = test_slot(runtime, "f");
    unsigned blocks = 0;
    ASSERT_OK(plugin_kernel_occupancy(kernel, 256, 0, NULL, &blocks, ERROR));
    blocks = test_amount(blocks, 4);
    float *cells = test_mapped(blocks * sizeof *cells),
          *output = test_mapped(blocks * sizeof *cells);
    ASSERT_OK(plugin_launch(
        kernel,
        PLUGIN_OPTIONS(plugin_launch_config, .grid = {blocks}, .block = {256}, .cooperative = true),
        ARGUMENTS(&f, &cells, &output), ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    for (unsigned i = 0; i < blocks; i++)
        ASSERT_EQUAL(output[i], (i + 1) % blocks + 1);
}

static void clusters_come_from_the_field_or_from_an_attribute(void **state) {
    if (!test_device_attribute(cudaDevAttrClusterLaunch))
        skip();
    plugin_runtime *runtime = with_kernels(state);
    plugin_kernel *kernel = test_kernel(runtime, "cluster_size");
    float *by_field = test_mapped(sizeof(float)), *by_attribute = test_mapped(sizeof(float));
    ASSERT_OK(plugin_launch(
        kernel, PLUGIN_OPTIONS(plugin_launch_config, .grid = {8}, .block = {1}, .cluster = {2}),
        ARGUMENTS(&by_field), ERROR));
    const CUlaunchAttribute four = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                    .value.clusterDim = {4, 1, 1}};
    ASSERT_OK(plugin_launch(kernel,
                            PLUGIN_OPTIONS(plugin_launch_config, .grid = {8}, .block = {1},
                                           .attributes = &four, .attribute_count = 1),
                            ARGUMENTS(&by_attribute), ERROR));
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    ASSERT_EQUAL(*by_field, 2 + 1);
    ASSERT_EQUAL(*by_attribute, 4 + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(kernels_are_found_by_their_cpp_names),
        TEST(a_handle_follows_reloads_on_the_programs_stream),
        TEST(zeros_in_a_shape_mean_one_or_no_work),
        TEST(a_checked_launch_counts_and_measures_arguments),
        TEST(a_bad_call_stops_the_next_launch),
        TEST(a_template_instance_is_compiled_when_it_is_named),
        TEST(instances_in_the_options_are_compiled_at_once),
        TEST(attributes_and_occupancy_hold_across_reloads),
        TEST(a_heavy_plugin_lowers_its_callers_occupancy),
        TEST(launch_bounds_lower_the_register_cap),
        TEST(a_cooperative_launch_fills_the_device),
        TEST(clusters_come_from_the_field_or_from_an_attribute),
    };
    return RUN_TESTS(tests);
}
