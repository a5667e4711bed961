// What PLUGIN_SLOT declares. Not for direct use.
#ifndef GPUPLUG_DETAIL_NAMED_SLOT_CUH
#define GPUPLUG_DETAIL_NAMED_SLOT_CUH

#include <gpuplug/detail/call.cuh>

template <class Interface>
struct plugin_ref;

// In dispatcher code a slot asks its pin first. This one folds away. To inline the slot, the
// library links the dispatcher's LTO-IR with a strong definition that returns a constant function.
#if defined(__CUDACC__) && !defined(GPUPLUG_PLUGIN)
#define GPUPLUG_DEFINE_PIN(name)                                                                   \
    extern "C" inline __device__ void *gpuplug_pin_##name() {                                      \
        return nullptr;                                                                            \
    }
#define GPUPLUG_PIN(name) gpuplug_pin_##name
#else
#define GPUPLUG_DEFINE_PIN(name)
#define GPUPLUG_PIN(name) ::gpuplug::detail::no_pin
#endif

#ifdef __CUDACC__
#define GPUPLUG_ON_DEVICE __device__
#else
#define GPUPLUG_ON_DEVICE
#endif

#ifdef GPUPLUG_CAN_CALL
namespace gpuplug::detail {

GPUPLUG_DEVICE void *no_pin() {
    return nullptr;
}

template <class Name, class Interface, void *(*Pin)()>
struct named_slot {
    GPUPLUG_DEVICE static plugin_ref<Interface> ref() {
        return {unsigned(gpuplug_record<about_slot<Name, Interface>>.first)};
    }

    GPUPLUG_DEVICE static auto resolve() {
#ifdef __CUDACC__
        if (void *const pinned = Pin()) {
            const gpuplug_entry *const table = state<Name>().table;
            return resolved<Interface>{(typename resolved<Interface>::pointer)pinned,
                                       (const void *)table[table[ref().slot].target].parameters};
        }
#endif
        return resolved<Interface>::from(ref().slot);
    }

    template <class... B>
    GPUPLUG_DEVICE decltype(auto) operator()(B &&...b) const {
        return resolve()(static_cast<B &&>(b)...);
    }
};

} // namespace gpuplug::detail
#endif

#endif
