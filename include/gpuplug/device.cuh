// For kernels that call plugins, and for plugins with more than one export. It needs C++17,
// and compiles with NVRTC, with `nvcc -dc`, and as host code, where a plugin_ref is only a value.
// Plugins get it without asking. Use the macros at namespace scope, and end each with a semicolon.
//
// Most kernels need only PLUGIN_SLOT, and most plugins nothing, or PLUGIN_EXPORT.
#ifndef GPUPLUG_DEVICE_CUH
#define GPUPLUG_DEVICE_CUH

// For editors: clang 14 cannot read CUDA 12's form of this macro in the C++ library's attributes.
#if defined(__CUDA__) && defined(__clang__) && __clang_major__ < 15 && CUDA_VERSION < 13000
#undef __noinline__
#define __noinline__
#endif

#include <gpuplug/detail/export.cuh>
#include <gpuplug/detail/fold.cuh>
#include <gpuplug/detail/named_slot.cuh>

// An argument that plugin_array_map() and plugin_array_reduce() fill with the element's position.
// It converts to an integer by itself.
enum plugin_index : long {};

// A slot held in data: four bytes, made from a plugin_slot as `plugin_ref<float(float)>{slot}`, and
// copied like any value. Calling one that is empty, out of range or of another interface gives a
// zero value, and an error from the library's next launch or wait.
template <class Interface>
struct plugin_ref;

template <class R, class... A>
struct plugin_ref<R(A...)> {
    unsigned slot;

#ifdef GPUPLUG_CAN_CALL
    // Reads the table and calls what it finds.
    GPUPLUG_DEVICE R operator()(A... a) const {
        return resolve()(static_cast<A &&>(a)...);
    }

    // Reads the table once, and returns something to call many times within this launch.
    GPUPLUG_DEVICE auto resolve() const {
        return gpuplug::detail::resolved<R(A...)>::from(slot);
    }
#endif

#ifdef __CUDACC__
    // The same, with one read for the whole block, all of whose threads must call it. Use it for a
    // function that has a barrier: a rebind then cannot send them different ways.
    GPUPLUG_DEVICE auto resolve_block() const {
        __shared__ gpuplug::detail::resolved<R(A...)> gpuplug_shared;
        __syncthreads();
        if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0)
            gpuplug_shared = resolve();
        __syncthreads();
        return gpuplug_shared;
    }
#elif defined(GPUPLUG_TWIN) // a kernel may sit beside a function, and never runs on the CPU
    gpuplug::detail::resolved<R(A...)> resolve_block() const;
#endif
};

// A slot that holds a kernel. `plugin_global<void(float *, int)>` is such an interface.
template <class... A>
struct plugin_ref<plugin_global<void(A...)>> {
    unsigned slot;

#ifdef __CUDACC__
    // The kernel, to launch with <<<>>> from this launch; or nullptr, with the error recorded.
    GPUPLUG_DEVICE auto resolve() const {
        const auto call = gpuplug::detail::entry_of<plugin_global<void(A...)>>(slot).call;
        if (!call)
            gpuplug::detail::record_bad_call<void(A...)>(slot);
        return (void (*)(A...))call;
    }

    // Launches it as a child of the calling kernel, in the block's default stream.
    GPUPLUG_DEVICE void launch(dim3 grid, dim3 block, A... a) const {
        if (const auto kernel = resolve())
            kernel<<<grid, block>>>(a...);
    }
#endif
};

// Names a function type: PLUGIN_INTERFACE(neuron_model, void(Neuron &, float));
#define PLUGIN_INTERFACE(name, ...)                                                                \
    using name = __VA_ARGS__;                                                                      \
    GPUPLUG_RECORD(about_interface<GPUPLUG_NAME(#name), name>)

// Exports a function, a kernel or a template instance: PLUGIN_EXPORT(neuron_model, bursting);
// Among overloads, the interface chooses.
#define PLUGIN_EXPORT(interface, ...) PLUGIN_EXPORT_AS(#__VA_ARGS__, interface, __VA_ARGS__)

// The same under another name: PLUGIN_EXPORT_AS("wide", double(double), apply);
#define PLUGIN_EXPORT_AS(name, interface, ...)                                                     \
    GPUPLUG_NAME_FITS(name);                                                                       \
    GPUPLUG_RECORD(                                                                                \
        about_export<GPUPLUG_NAME(name), interface,                                                \
                     decltype(gpuplug_loop_of(::gpuplug_detail::tag_of<interface>{})),             \
                     ::gpuplug_detail::exporter_of<interface>::pick_overload(__VA_ARGS__)>)

// Lists up to 32 fields of a struct of parameters, whose initialisers are their defaults. Put it in
// the struct's namespace, and give the name without that:
//     struct Decay { float rate = 0.1f; };
//     PLUGIN_PARAMETERS(Decay, rate);
//     __device__ float decay(const Decay &p, float t);     // still a float(float)
#ifdef __CUDACC__
#define PLUGIN_PARAMETERS(type, ...)                                                               \
    static_assert(alignof(type) <= 16, "parameters may be aligned to 16 bytes at most");           \
    struct gpuplug_fields_##type : ::gpuplug_detail::macro_speller<gpuplug_fields_##type> {        \
        GPUPLUG_ANYWHERE static constexpr void                                                     \
        gpuplug_write(::gpuplug_detail::gpuplug_writer &gpuplug_out) {                             \
            ::gpuplug_detail::put_type<type>(gpuplug_out, "parameters\n");                         \
            GPUPLUG_FIELDS(type, __VA_ARGS__)                                                      \
        }                                                                                          \
    };                                                                                             \
    static_assert(                                                                                 \
        ((void)&::gpuplug_detail::gpuplug_record_v1_parameters<gpuplug_fields_##type, type>,       \
         true));                                                                                   \
    GPUPLUG_ANYWHERE void gpuplug_parameters_of(type *)
#else
#define PLUGIN_PARAMETERS(type, ...) void gpuplug_parameters_of(type *)
#endif

// Marks a variable to keep its contents when its plugin is edited or rolled back, for as
// long as its type stays the same.
#define PLUGIN_KEEP(...) GPUPLUG_VARIABLE_RECORD(true, __VA_ARGS__)

// Tells the library a variable's type, so that plugin_set() can convert to it. Only code from nvcc
// needs this: the library works out the types in source that it compiles.
#define PLUGIN_VARIABLE(...) GPUPLUG_VARIABLE_RECORD(false, __VA_ARGS__)

// Declares a named slot, which the host rebinds and may have inlined:
//     PLUGIN_SLOT(learning_rule, float(float));
//     float w = learning_rule(dt);
// It also has resolve(), and ref() for its plugin_ref.
#ifdef GPUPLUG_CAN_CALL
#define PLUGIN_SLOT(name, ...)                                                                     \
    GPUPLUG_NAME_FITS(#name);                                                                      \
    GPUPLUG_RECORD(about_slot<GPUPLUG_NAME(#name), __VA_ARGS__>);                                  \
    GPUPLUG_DEFINE_PIN(name)                                                                       \
    GPUPLUG_CALLABLE ::gpuplug_detail::named_slot<GPUPLUG_NAME(#name), __VA_ARGS__,                \
                                                  GPUPLUG_PIN(name)>                               \
        name {}
#else
#define PLUGIN_SLOT(name, ...) static_assert(true)
#endif

// Has a hot loop compiled into each plugin of an interface, with the plugin's function inlined, so
// that a slot held in data is dispatched once and not in every pass. Put it in the interface's
// header; an interface has one loop. `function` is a template whose first argument is the callee:
//     template <class Model> __device__ void integrate(Model model, Neuron &cell, int steps);
//     PLUGIN_LOOP(advance, neuron_model, integrate, void(Neuron &, int));
//     advance(model_of[i], cell, 100);
// For a plugin that was compiled without it, the loop runs with calls through the table.
#ifdef GPUPLUG_CAN_CALL
#define PLUGIN_LOOP(name, interface, function, ...)                                                \
    struct gpuplug_loop_##name : ::gpuplug_detail::macro_speller<gpuplug_loop_##name> {            \
        using gpuplug_signature = __VA_ARGS__;                                                     \
        GPUPLUG_ANYWHERE static constexpr void                                                     \
        gpuplug_write(::gpuplug_detail::gpuplug_writer &gpuplug_out) {                             \
            ::gpuplug_detail::put_type<gpuplug_signature>(gpuplug_out, #name " ");                 \
        }                                                                                          \
        template <class... GpuplugArguments>                                                       \
        GPUPLUG_DEVICE static decltype(auto)                                                       \
        gpuplug_run(GpuplugArguments &&...gpuplug_arguments) {                                     \
            return function(static_cast<GpuplugArguments &&>(gpuplug_arguments)...);               \
        }                                                                                          \
    };                                                                                             \
    GPUPLUG_CALLABLE ::gpuplug_detail::loop_caller<gpuplug_loop_##name, interface> name{};         \
    GPUPLUG_ANYWHERE gpuplug_loop_##name gpuplug_loop_of(::gpuplug_detail::tag_of<interface>)
#else
#define PLUGIN_LOOP(name, interface, function, ...) static_assert(true)
#endif

#ifdef __CUDACC__
// True when the library wants a persistent kernel to return; see plugin_persistent_launch(). It
// reads host memory, so call it from one thread of a block, between tasks. It is also the point
// from which the block sees the rebinds and parameter values that were written before.
template <class Dependent = void>
GPUPLUG_DEVICE bool plugin_should_park() {
#ifdef GPUPLUG_MAY_RUN_OUTSIDE
    if (!gpuplug::detail::state<Dependent>().signals)
        return false;
#endif
    unsigned park;
    asm volatile("ld.acquire.sys.u32 %0, [%1];"
                 : "=r"(park)
                 : "l"(&gpuplug::detail::state<Dependent>().signals->park)
                 : "memory");
    return park != 0;
}
#elif defined(GPUPLUG_TWIN)
bool plugin_should_park(); // declared only, like resolve_block()
#endif

#endif
