// The calling side: from a slot to a function, on a GPU and in a twin. Not for direct use.
//
// Every function in the table takes its interface's arguments and then a pointer to its parameters.
#ifndef GPUPLUG_DETAIL_CALL_CUH
#define GPUPLUG_DETAIL_CALL_CUH

#include <gpuplug/detail/record.cuh>

#if defined(__CUDACC_RDC__) && !defined(__CUDACC_RTC__) && !defined(GPUPLUG_RUNS_NVCC)
// nvcc links a program's own module too. These stand in for the library there, so that every slot
// is empty and a call says why.
#define GPUPLUG_MAY_RUN_OUTSIDE 1
namespace gpuplug::detail {
inline __device__ gpuplug_entry empty_table;
}
extern "C" {
inline __constant__ gpuplug_state gpuplug_module = {&gpuplug::detail::empty_table, nullptr, 1};

inline __device__ __noinline__ void gpuplug_called_outside() {
#ifdef __CUDA_ARCH__
    __assert_fail("a plugin was called from a kernel that gpuplug did not launch; link the program "
                  "with gpuplug-cudart",
                  "gpuplug/device.cuh", 0, "gpuplug");
#endif
}
}
#elif defined(__CUDACC_RDC__)
extern "C" __constant__ gpuplug_state gpuplug_module;
#endif

template <class Interface>
struct plugin_ref;

namespace gpuplug::detail {

#ifdef GPUPLUG_CAN_CALL
// What a bad call returns. It is all zero bytes, whatever constructors R has.
template <class R>
struct zero {
    GPUPLUG_DEVICE static R value() {
        alignas(R) unsigned char bytes[sizeof(R)] = {};
        return static_cast<R &&>(*reinterpret_cast<R *>(bytes));
    }
};

template <class R>
struct zero<R &> {
    GPUPLUG_DEVICE static R &value() {
        alignas(R) static unsigned char gpuplug_scratch[sizeof(R)];
        for (unsigned char &byte : gpuplug_scratch)
            byte = 0;
        return *reinterpret_cast<R *>(gpuplug_scratch);
    }
};

template <>
struct zero<void> {
    GPUPLUG_DEVICE static void value() {}
};
#endif

#ifdef __CUDACC__
template <class Dependent>
GPUPLUG_DEVICE const gpuplug_state &state() {
#ifdef __CUDACC_RDC__
    return gpuplug_module;
#else
    static_assert(sizeof(Dependent *) == 0,
                  "code that calls plugins must be relocatable: compile it with nvcc -dc or "
                  "-rdc=true, or in CMake with CUDA_SEPARABLE_COMPILATION");
    __builtin_unreachable();
#endif
}

// The entry that a call of `slot` reaches; entry 0 unless the slot has this interface.
template <class Signature>
GPUPLUG_DEVICE const gpuplug_entry &entry_of(unsigned slot) {
    GPUPLUG_RECORD(about_interface<name<0>, Signature>); // the layouts that this code expects
    constexpr word type = measure<spelling<Signature>>().hash;
    const gpuplug_state &module = state<Signature>();
    __builtin_assume(__isGlobal(module.table));
    const gpuplug_entry &own = module.table[slot < module.count ? slot : 0];
    const unsigned target = own.target;
    return module.table[own.type == type ? target : 0];
}

template <class Signature>
GPUPLUG_DEVICE void record_bad_call(word slot) {
#ifdef GPUPLUG_MAY_RUN_OUTSIDE
    if (!state<Signature>().signals)
        return gpuplug_called_outside();
#endif
    state<Signature>().signals->bad_call = GPUPLUG_BAD_CALL | slot;
}

template <class Signature>
struct resolved;

template <class R, class... A>
struct resolved<R(A...)> {
    using pointer = R (*)(A..., const void *);
    pointer call;
    const void *parameters;

    // Stands in for a bad slot, whose number it gets as its parameters, so calls need no test.
    __device__ static R missing(A..., const void *slot) {
        record_bad_call<R(A...)>(word(slot));
        return zero<R>::value();
    }

    GPUPLUG_DEVICE static resolved from(unsigned slot) {
        const gpuplug_entry &entry = entry_of<R(A...)>(slot);
        const word call = entry.call, parameters = entry.parameters;
        return {call ? pointer(call) : missing, (const void *)(call ? parameters : slot)};
    }

    GPUPLUG_DEVICE R operator()(A... a) const { return call(static_cast<A &&>(a)..., parameters); }
};
#elif defined(GPUPLUG_TWIN)
template <class Signature>
struct resolved;

template <class R, class... A>
struct resolved<R(A...)> {
    unsigned slot;

    static resolved from(unsigned slot) { return {slot}; }

    R operator()(A... a) const {
        struct function {
            R (*call)(A..., const void *);
            const void *parameters;
        };
        const struct hold {
            void *held;
            ~hold() { gpuplug_twin_module.release(held); }
        } acquired{gpuplug_twin_module.acquire(gpuplug_twin_module.context, slot,
                                               stored_text<spelling<R(A...)>>.data)};
        const auto *f = static_cast<const function *>(acquired.held);
        if (!f)
            return zero<R>::value();
        return f->call(static_cast<A &&>(a)..., f->parameters);
    }
};
#endif

// What PLUGIN_LOOP's overloads of this name return: a speller with `gpuplug_signature` and
// `gpuplug_run`.
template <class Signature>
GPUPLUG_ANYWHERE void gpuplug_loop_of(tag<Signature>);

#ifdef GPUPLUG_CAN_CALL
template <class Loop, class Signature, class LoopSignature = typename Loop::gpuplug_signature>
struct loop_caller;

template <class Loop, class Signature, class R, class... B>
struct loop_caller<Loop, Signature, R(B...)> {
#ifdef __CUDACC__
    using pointer = typename resolved<R(B...)>::pointer;

    // Whether this loop was compiled into the entry's plugin.
    GPUPLUG_DEVICE static bool is_compiled_into(const gpuplug_entry &entry) {
        GPUPLUG_RECORD(about_interface<name<0>, R(B...)>);
        constexpr word type = measure<Loop>().hash;
        return entry.loop_type == type;
    }

    // The loop in the callee's plugin; its `call` is null if there is none.
    GPUPLUG_DEVICE static resolved<R(B...)> compiled_into(plugin_ref<Signature> callee) {
        const gpuplug_entry &entry = entry_of<Signature>(callee.slot);
        return {pointer(is_compiled_into(entry) ? entry.loop : 0), (const void *)entry.parameters};
    }
#endif

    GPUPLUG_DEVICE R operator()(plugin_ref<Signature> callee, B... b) const {
#ifdef __CUDACC__
        if (const gpuplug_entry &entry = entry_of<Signature>(callee.slot);
            is_compiled_into(entry)) {
            // The stand-in is never chosen. It marks this as a call through the table, which the
            // library need not check as it does a call through a user's pointer.
            const word loop = entry.loop ? entry.loop : word(resolved<Signature>::missing);
            return pointer(loop)(static_cast<B &&>(b)..., (const void *)entry.parameters);
        }
#endif
        return Loop::gpuplug_run(resolved<Signature>::from(callee.slot), static_cast<B &&>(b)...);
    }
};
#endif

} // namespace gpuplug::detail

#endif
