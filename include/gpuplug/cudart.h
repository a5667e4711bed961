// Plugins for a program that uses the CUDA runtime. Build it with `nvcc -rdc=true` and link it with
// gpuplug-cudart: its own device code is then the dispatcher, and <<<>>>, the symbol calls, graphs
// and Thrust follow each commit. The rules in plugin.h apply.
//
//     plugin_runtime *runtime = gpuplug::program_runtime();
//     gpuplug::watch(runtime, "plugins");
//     apply<<<1, 32>>>(gpuplug::pointer<float(float)>(runtime, "blur"), x);
//
// With GPUPLUG_WATCH and a manifest, a program needs none of these calls.
#ifndef GPUPLUG_CUDART_H
#define GPUPLUG_CUDART_H

#include <gpuplug/plugin.h>

// Each executable and shared library has a copy of these, for its own device code.
#ifdef __cplusplus
#define PLUGIN_CUDART_API extern "C" __attribute__((visibility("hidden")))
#else
#define PLUGIN_CUDART_API __attribute__((visibility("hidden")))
#endif

// Stores the runtime for the calling thread's device. The first launch or symbol call creates it
// too, so `options` must be NULL after that; their device and context are ignored. The runtime is
// not the caller's to destroy. After cudaDeviceReset() its calls fail, and the device's next use
// frees it and starts another.
// clang-format off
PLUGIN_CUDART_API plugin_status plugin_program_runtime(const plugin_runtime_options *options,
                                                       plugin_runtime **runtime,
                                                       plugin_error **error)
    __asm__("plugin_program_runtime.link_with_gpuplug_cudart"); // for the linker's message
// clang-format on

// The message behind the latest CUDA error that gpuplug gave this thread, or "". It lasts until the
// thread's next such error.
PLUGIN_CUDART_API const char *plugin_program_error(void);

#ifdef __cplusplus
#include <gpuplug/plugin.hpp>

namespace gpuplug {

// As plugin_program_runtime().
__attribute__((visibility("hidden"))) inline plugin_runtime *
program_runtime(const plugin_runtime_options *chosen = nullptr) {
    plugin_runtime *found = nullptr;
    checked(plugin_program_runtime, chosen, &found);
    return found;
}

} // namespace gpuplug
#endif

#endif
