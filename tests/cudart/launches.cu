// Every way to launch a kernel, or to ask about one, follows each commit.
#include "cases.cuh"

#include <cooperative_groups.h>
#include <thread>
#include <vector>

__global__ void apply(function f, float x, float *out) {
    *out = f(x);
}

template <class T>
static __global__ void through_slot(plugin_ref<T(T)> f, T x, T *out) {
    *out = f(x);
}

PLUGIN_SLOT(chosen, float(float));
extern "C" __global__ void through_name(float x, float *out) {
    *out = chosen(x);
}

__global__ void plain(float x, float *out) {
    *out = x;
}

__global__ void together(function f, float *out) {
    atomicAdd(out + 1, 1);
    cooperative_groups::this_grid().sync();
    out[0] = f(out[1]);
}

__global__ void large_shared(function f, float *out) {
    extern __shared__ float room[];
    room[15000] = 1;
    *out = f(room[15000]);
}

__global__ void parent(function f, float *out) {
    apply<<<1, 1>>>(f, 5, out);
}

// From other_file.cu, which is built for per-thread default streams, and whole.cu, without -rdc.
void launch_per_thread(function f, float *out);
void launch_whole(float *out);

static void every_launch() {
    float *out = on_device<float>(2);
    for (int factor = 2; factor < 5; factor++) {
        scale_by(factor);
        function f = scale();
        float x = 3;
        void *arguments[] = {&f, &x, &out};
        apply<<<1, 1>>>(f, 1, out);
        EXPECT_EQUAL(fetch(out), factor);
        through_slot<<<1, 1>>>(gpuplug::find<float(float)>(gpuplug::program_runtime(), "scale"),
                               2.0f, out);
        EXPECT_EQUAL(fetch(out), 2 * factor);
        OK(cudaLaunchKernel(apply, 1, 1, arguments));
        EXPECT_EQUAL(fetch(out), 3 * factor);
        const cudaLaunchConfig_t config = {1, 1};
        OK(cudaLaunchKernelEx(&config, apply, f, 4.0f, out));
        EXPECT_EQUAL(fetch(out), 4 * factor);
        parent<<<1, 1>>>(f, out);
        EXPECT_EQUAL(fetch(out), 5 * factor);
        void *for_together[] = {&f, &out};
        OK(cudaMemset(out, 0, 2 * sizeof *out));
        OK(cudaLaunchCooperativeKernel(together, 6, 1, for_together));
        EXPECT_EQUAL(fetch(out), 6 * factor);
        launch_per_thread(f, out);
        EXPECT_EQUAL(fetch(out), 7 * factor);
        plain<<<1, 1>>>(8, out);
        EXPECT_EQUAL(fetch(out), 8);
        launch_whole(out);
        EXPECT_EQUAL(fetch(out), 9);
    }
}

static void named_slot_and_inlining() {
    float *out = on_device<float>();
    plugin_runtime *runtime = gpuplug::program_runtime();
    scale_by(2);
    gpuplug::checked(plugin_bind, runtime, plugin_find(runtime, "chosen"),
                     plugin_find(runtime, "scale"), nullptr);
    through_name<<<1, 1>>>(1, out);
    EXPECT_EQUAL(fetch(out), 2);
    gpuplug::checked(plugin_inline, runtime, "chosen", true);
    for (int factor = 3; factor < 5; factor++) {
        scale_by(factor);
        gpuplug::checked(plugin_wait_inlined, runtime);
        through_name<<<1, 1>>>(1, out);
        EXPECT_EQUAL(fetch(out), factor);
    }
}

static void handles() {
    float *out = on_device<float>();
    cudaKernel_t kernel = nullptr;
    cudaFunction_t for_driver = nullptr;
    OK(cudaGetKernel(&kernel, apply));
    OK(cudaGetFuncBySymbol(&for_driver, (const void *)apply));
    scale_by(2);
    for (const void *handle : {(const void *)kernel, (const void *)for_driver}) {
        function f = scale();
        float x = 3;
        void *arguments[] = {&f, &x, &out};
        OK(cudaMemset(out, 0, sizeof *out));
        OK(cudaLaunchKernel(handle, 1, 1, arguments, 0, nullptr));
        EXPECT_EQUAL(fetch(out), 6);
    }
}

static void attributes_and_occupancy() {
    float *out = on_device<float>();
    OK(cudaFuncSetAttribute(large_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 64000));
    OK(cudaFuncSetCacheConfig(large_shared, cudaFuncCachePreferShared));
    scale_by(2);
    large_shared<<<1, 1, 64000>>>(scale(), out);
    EXPECT_EQUAL(fetch(out), 2);

    cudaFuncAttributes light, heavy;
    int light_blocks = 0, heavy_blocks = 0, grid = 0, block = 0, clusters = 0;
    size_t shared = 0;
    OK(cudaFuncGetAttributes(&light, apply));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&light_blocks, apply, 256, 0));
    load("hungry",
         "__device__ float input[48];"
         "__device__ float hungry(float x) { float v[48];"
         " _Pragma(\"unroll\") for (int i = 0; i < 48; i++) v[i] = input[i];"
         " _Pragma(\"unroll 1\") for (int n = 0; n < x; n++) {"
         "  _Pragma(\"unroll\") for (int i = 0; i < 48; i++) v[i] += v[(i + 7) % 48] * x; }"
         " _Pragma(\"unroll\") for (int i = 0; i < 48; i++) x += v[i];"
         " return x; }");
    OK(cudaFuncGetAttributes(&heavy, apply));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&heavy_blocks, apply, 256, 0));
    EXPECT(heavy.numRegs > light.numRegs);
    EXPECT(heavy_blocks < light_blocks);
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, apply));
    EXPECT(block > 0 && block <= heavy.maxThreadsPerBlock);
    OK(cudaOccupancyAvailableDynamicSMemPerBlock(&shared, apply, 2, 256));
    EXPECT(shared > 0);
    const cudaLaunchConfig_t config = {8, 32};
    OK(cudaOccupancyMaxPotentialClusterSize(&clusters, apply, &config));
    EXPECT(clusters > 0);
    OK(cudaFuncGetAttributes(&heavy, large_shared));
    EXPECT_EQUAL(heavy.maxDynamicSharedSizeBytes, 64000);
}

static void failures_are_cuda_errors() {
    float *out = on_device<float>();
    scale_by(2);
    const function f = scale();
    plain<<<1, 2000>>>(1, out);
    const cudaError_t usual = cudaGetLastError();
    apply<<<1, 2000>>>(f, 1, out);
    EXPECT(usual != cudaSuccess);
    EXPECT_EQUAL(cudaGetLastError(), usual);

    gpuplug::checked(plugin_unload, gpuplug::program_runtime(), "scale");
    apply<<<1, 1>>>(f, 1, out);
    EXPECT_EQUAL(cudaDeviceSynchronize(), cudaErrorInvalidDeviceFunction);
    EXPECT(std::strstr(plugin_program_error(), "scale"));
    EXPECT_EQUAL(cudaPeekAtLastError(), cudaErrorInvalidDeviceFunction);
    EXPECT_EQUAL(cudaGetLastError(), cudaErrorInvalidDeviceFunction);
    OK(cudaGetLastError());
    scale_by(3);
    apply<<<1, 1>>>(f, 1, out);
    EXPECT_EQUAL(fetch(out), 3);
}

// The linker's own name for the call that we stand in for.
extern "C" decltype(cudaLaunchKernelExC) __real_cudaLaunchKernelExC;

__global__ void ask_to_park(float *out) {
    *out = plugin_should_park() ? 1 : 2;
}

static void nothing_parks_outside_its_generation() {
    float *out = on_device<float>();
    void *arguments[] = {&out};
    const cudaLaunchConfig_t config = {1, 1};
    OK(__real_cudaLaunchKernelExC(&config, (const void *)ask_to_park, arguments));
    EXPECT_EQUAL(fetch(out), 2);
}

static void a_slot_outside_its_generation_asserts() {
    float *out = on_device<float>();
    float x = 1;
    void *arguments[] = {&x, &out};
    const cudaLaunchConfig_t config = {1, 1};
    OK(__real_cudaLaunchKernelExC(&config, (const void *)through_name, arguments));
    EXPECT_EQUAL(cudaDeviceSynchronize(), cudaErrorAssert);
    plain<<<1, 1>>>(1, out);
    EXPECT_EQUAL(cudaGetLastError(), cudaErrorAssert);
}

__global__ void allocate(function f, float *out) {
    void *memory = malloc(20 << 20);
    *out = memory ? f(1) : 0;
    free(memory);
}

// A device refuses these once its heap, or its buffer for printf, has been used.
static void limits_after_the_start() {
    load("scale", "__device__ float scale(float x) { if (x < 0) printf(\"-\"); return 2 * x; }");
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
    OK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4 << 20));
    OK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 4096));
    OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    float *out = on_device<float>();
    allocate<<<1, 1>>>(scale(), out);
    EXPECT_EQUAL(fetch(out), 2);
}

static void reset() {
    for (int factor = 2; factor < 5; factor++) {
        float *out = on_device<float>();
        plugin_runtime *runtime = gpuplug::program_runtime();
        EXPECT_EQUAL(plugin_find(runtime, "scale"), 0);
        scale_by(factor);
        apply<<<1, 1>>>(scale(), 1, out);
        EXPECT_EQUAL(fetch(out), factor);
        OK(cudaDeviceReset());
        EXPECT(plugin_unload(runtime, "scale", nullptr) != PLUGIN_OK);
    }
}

static void threads_beside_commits() {
    scale_by(1);
    const function f = scale();
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++) {
        threads.emplace_back([f] {
            plain<<<1, 1>>>(0, on_device<float>());
            float *out = on_device<float>();
            for (float last = 0; last < 6 && !failures;) {
                apply<<<1, 1, 0, cudaStreamPerThread>>>(f, 1, out);
                const float now = fetch(out);
                EXPECT(now >= last && now >= 1);
                last = now;
            }
        });
    }
    for (int factor = 2; factor <= 6; factor++)
        scale_by(factor);
    for (std::thread &each : threads)
        each.join();
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(every_launch), CASE(named_slot_and_inlining), CASE(handles),
                      CASE(attributes_and_occupancy), CASE(failures_are_cuda_errors),
                      CASE(nothing_parks_outside_its_generation),
                      CASE(a_slot_outside_its_generation_asserts), CASE(limits_after_the_start),
                      CASE(reset), CASE(threads_beside_commits)});
}
