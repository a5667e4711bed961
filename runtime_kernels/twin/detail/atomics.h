// CUDA's atomic functions, fences and cached loads. Host threads may call a twin at the same time.
#ifndef GPUPLUG_TWIN_DETAIL_ATOMICS_H
#define GPUPLUG_TWIN_DETAIL_ATOMICS_H

#include <twin/detail/qualifiers.h>
#include <type_traits>

namespace gpuplug::twin {

// An argument that is converted to T, and plays no part in deducing it.
template <class T>
using operand = std::enable_if_t<true, T>;

// Replaces *address with next(*address), and returns what was there.
template <class T, class Next>
T update(T *address, Next next) {
    T old, made;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do
        made = next(old);
    while (
        !__atomic_compare_exchange(address, &old, &made, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return old;
}

} // namespace gpuplug::twin

#define GPUPLUG_ATOMIC(name, next)                                                                 \
    template <class T>                                                                             \
    T name(T *address, gpuplug::twin::operand<T> value) {                                          \
        return gpuplug::twin::update(address, [=]([[maybe_unused]] T old) -> T { return next; });  \
    }
#define GPUPLUG_ATOMICS(name, next)                                                                \
    GPUPLUG_ATOMIC(name, next)                                                                     \
    GPUPLUG_ATOMIC(name##_block, next)                                                             \
    GPUPLUG_ATOMIC(name##_system, next)
GPUPLUG_ATOMICS(atomicAdd, (old + value))
GPUPLUG_ATOMICS(atomicSub, (old - value))
GPUPLUG_ATOMICS(atomicExch, (value))
GPUPLUG_ATOMICS(atomicMin, (value < old ? value : old))
GPUPLUG_ATOMICS(atomicMax, (value > old ? value : old))
GPUPLUG_ATOMICS(atomicInc, (old >= value ? 0 : old + 1))
GPUPLUG_ATOMICS(atomicDec, (old == 0 || old > value ? value : old - 1))
GPUPLUG_ATOMICS(atomicAnd, (old & value))
GPUPLUG_ATOMICS(atomicOr, (old | value))
GPUPLUG_ATOMICS(atomicXor, (old ^ value))
#undef GPUPLUG_ATOMICS
#undef GPUPLUG_ATOMIC

#define GPUPLUG_SCOPE(scope)                                                                       \
    template <class T>                                                                             \
    T atomicCAS##scope(T *address, gpuplug::twin::operand<T> old,                                  \
                       gpuplug::twin::operand<T> value) {                                          \
        __atomic_compare_exchange(address, &old, &value, false, __ATOMIC_SEQ_CST,                  \
                                  __ATOMIC_SEQ_CST);                                               \
        return old;                                                                                \
    }                                                                                              \
    inline void __threadfence##scope() {                                                           \
        __atomic_thread_fence(__ATOMIC_SEQ_CST);                                                   \
    }
GPUPLUG_SCOPE()
GPUPLUG_SCOPE(_block)
GPUPLUG_SCOPE(_system)
#undef GPUPLUG_SCOPE

#define GPUPLUG_LOAD(name)                                                                         \
    template <class T>                                                                             \
    T name(const T *address) {                                                                     \
        return *address;                                                                           \
    }
#define GPUPLUG_STORE(name)                                                                        \
    template <class T>                                                                             \
    void name(T *address, gpuplug::twin::operand<T> value) {                                       \
        *address = value;                                                                          \
    }
GPUPLUG_LOAD(__ldg)
GPUPLUG_LOAD(__ldca)
GPUPLUG_LOAD(__ldcg)
GPUPLUG_LOAD(__ldcs)
GPUPLUG_LOAD(__ldlu)
GPUPLUG_LOAD(__ldcv)
GPUPLUG_STORE(__stwb)
GPUPLUG_STORE(__stcg)
GPUPLUG_STORE(__stcs)
GPUPLUG_STORE(__stwt)
#undef GPUPLUG_STORE
#undef GPUPLUG_LOAD

#endif
