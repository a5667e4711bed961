// Each device, and each shared library, has a runtime of its own. A second context stands for the
// second device where there is only one.
#include "cases.cuh"

#include <atomic>
#include <cuda.h>
#include <filesystem>
#include <fstream>

__device__ float offset;

__device__ float first_step = 1000;
__managed__ float no_step;
__managed__ float *step = &first_step;

__global__ void apply(function f, float *out) {
    *out = f(1) + offset + *step;
}

// From library.cu.
extern "C" float library_scale(int factor);
extern "C" plugin_runtime *library_runtime();

template <class Function>
static Function *from_driver(const char *name) {
    void *found = nullptr;
    OK(cudaGetDriverEntryPointByVersion(name, &found, CUDA_VERSION, cudaEnableDefault));
    return reinterpret_cast<Function *>(found);
}
#define DRIVER(name) from_driver<decltype(name)>(#name)

// What the driver gives for cuCtxCreate. CUDA 12's header declares an older form by that name.
using context_creator = CUresult(CUcontext *, CUctxCreateParams *, unsigned, CUdevice);

static void two_devices() {
    int count = 0;
    CUcontext contexts[2] = {};
    OK(cudaGetDeviceCount(&count));
    OK(cudaSetDevice(0));
    OK(DRIVER(cuCtxGetCurrent)(contexts));
    OK(count > 1
           ? cudaSetDevice(1)
           : cudaError_t(from_driver<context_creator>("cuCtxCreate")(contexts + 1, nullptr, 0, 0)));
    OK(DRIVER(cuCtxGetCurrent)(contexts + 1));
    for (int round = 0; round < 3; round++) {
        for (int device = 0; device < 2; device++) {
            const float own = 100.0f * device;
            OK(DRIVER(cuCtxSetCurrent)(contexts[device]));
            if (round == 0 && device == 0) { // which the next device's start must not undo
                gpuplug::program_runtime();
                step = &no_step;
            }
            if (round == 0)
                OK(cudaMemcpyToSymbol(offset, &own, sizeof own));
            if (round < 2)
                scale_by(10 * round + device);
            float *out = on_device<float>();
            apply<<<1, 1>>>(scale(), out);
            EXPECT_EQUAL(fetch(out), own + (round ? 10 : 0) + device);
        }
    }
}

static void shared_library() {
    float *out = on_device<float>();
    scale_by(2);
    step = &no_step;
    EXPECT_EQUAL(library_scale(3), 3);
    EXPECT_EQUAL(library_scale(4), 4);
    apply<<<1, 1>>>(scale(), out);
    EXPECT_EQUAL(fetch(out), 2);
    EXPECT(library_runtime() != gpuplug::program_runtime());
    OK(cudaDeviceReset()); // of which the library is not told
    EXPECT_EQUAL(library_scale(5), 5);
}

static std::atomic<bool> in_callback;

// Has a watching thread call `on_error`.
static void fail_in_background(void (*on_error)()) {
    plugin_runtime_options options = {sizeof options};
    options.user = reinterpret_cast<void *>(on_error);
    options.on_event = [](const plugin_event *event, void *user) {
        if (event->kind == PLUGIN_EVENT_ERROR && !in_callback.exchange(true))
            reinterpret_cast<void (*)()>(user)();
    };
    plugin_runtime *runtime = nullptr;
    gpuplug::checked(plugin_program_runtime, &options, &runtime);
    char directory[] = "/tmp/gpuplug-test-XXXXXX";
    EXPECT(mkdtemp(directory));
    static std::string path = directory;
    std::atexit([] { std::filesystem::remove_all(path); });
    gpuplug::watch(runtime, directory);
    std::ofstream(path + "/broken.cu") << "not CUDA";
    while (!in_callback)
        usleep(1000);
}

static void reset_during_a_callback() {
    fail_in_background([] {
        usleep(200000);
        EXPECT(gpuplug::program_runtime());
    });
    OK(cudaDeviceReset());
}

static void exit_from_a_callback() {
    fail_in_background([] { std::exit(0); });
    pause();
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(two_devices), CASE(shared_library), CASE(reset_during_a_callback),
                      CASE(exit_from_a_callback)});
}
