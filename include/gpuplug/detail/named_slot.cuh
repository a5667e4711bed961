// What PLUGIN_SLOT declares. Not for direct use.
#ifndef GPUPLUG_DETAIL_NAMED_SLOT_CUH
#define GPUPLUG_DETAIL_NAMED_SLOT_CUH

#include <gpuplug/detail/call.cuh>

// In dispatcher code, a call of a slot first calls this function, and uses the table if that gives
// null. This definition always does, so the test compiles to nothing. To inline the slot, the
// library links the dispatcher's LTO-IR with a strong definition that returns the bound function.
#if defined(__CUDACC__) && !defined(GPUPLUG_PLUGIN)
#define GPUPLUG_DEFINE_PIN(name)                                                                   \
    extern "C" inline __device__ void *gpuplug_callee_##name() {                                   \
        return nullptr;                                                                            \
    }
#define GPUPLUG_PIN(name) gpuplug_callee_##name
#else
#define GPUPLUG_DEFINE_PIN(name)
#define GPUPLUG_PIN(name) ::gpuplug_detail::no_pin
#endif

// Declares an empty object to call. An inline one leaves no trace, but nvcc would need -dc for it.
#ifdef __CUDACC_RTC__
#define GPUPLUG_CALLABLE inline constexpr __device__
#elif defined(__CUDACC__)
#define GPUPLUG_CALLABLE [[maybe_unused]] static constexpr __device__
#else
#define GPUPLUG_CALLABLE [[maybe_unused]] static constexpr
#endif

#ifdef GPUPLUG_CAN_CALL
namespace gpuplug::detail {

GPUPLUG_DEVICE void *no_pin() {
    return nullptr;
}

template <class Name, class Interface, void *(*Pin)()>
struct slot_access {
    GPUPLUG_DEVICE static plugin_ref<Interface> ref() {
        return {unsigned(gpuplug_record_v1<about_slot<Name, Interface>>.first)};
    }

    GPUPLUG_DEVICE static auto resolve() {
#ifdef __CUDACC__
        if (void *const pinned = Pin()) {
            // A specialised kernel may run while its slot is rebound, so its record has the entry.
            const gpuplug_entry *const table = state<Name>().table;
            __builtin_assume(__isGlobal(table));
            const word given = gpuplug_record_v1<about_slot<Name, Interface>>.second;
            const unsigned entry = given ? unsigned(given) : table[ref().slot].target;
            return resolved<Interface>{(typename resolved<Interface>::pointer)pinned,
                                       (const void *)table[entry].parameters};
        }
#endif
        return resolved<Interface>::from(ref().slot);
    }
};

template <class Name, class Interface, void *(*Pin)()>
struct named_slot : slot_access<Name, Interface, Pin> {};

#ifdef __CUDACC__
template <class Name, class Kernel, void *(*Pin)()>
struct named_slot<Name, plugin_global<Kernel>, Pin>
    : slot_access<Name, plugin_global<Kernel>, Pin> {
    GPUPLUG_DEVICE static auto resolve() { return named_slot::ref().resolve(); }
};
#endif

template <class Name, class R, class... A, void *(*Pin)()>
struct named_slot<Name, R(A...), Pin> : slot_access<Name, R(A...), Pin> {
    GPUPLUG_DEVICE R operator()(A... a) const { return this->resolve()(static_cast<A &&>(a)...); }
};

} // namespace gpuplug::detail
#endif

#endif
