// Questions about a type that debug information does not answer. src/toolchain/types appends one
// macro to a unit for each, and reads the answer from the symbols that end in its number `n`.
#ifndef GPUPLUG_TYPE_PROBES_CUH
#define GPUPLUG_TYPE_PROBES_CUH

#include <gpuplug/detail/spelling.cuh>

namespace gpuplug::probe {

template <class T>
using same = T;

template <class T>
struct box {
    using type = T;
};

template <class T>
__device__ T &lvalue();
template <class T>
__device__ box<T> unqualified(const volatile T &);

// A type without its reference and qualifiers, and what a pointer or an array leads to.
template <class T>
using plain = typename decltype(probe::unqualified(lvalue<T>()))::type;
template <class T>
using target = typename decltype(probe::unqualified(*lvalue<T>()))::type;

// The result of a function type for 0, and otherwise its Nth argument.
template <int N, class First, class... Rest>
struct nth : nth<N - 1, Rest...> {};
template <class First, class... Rest>
struct nth<0, First, Rest...> : box<First> {};
template <int N, class R, class... A>
__device__ nth<N, R, A...> part_of(R (*)(A...));
template <int N, class F>
using part = typename decltype(probe::part_of<N>((F *)nullptr))::type;

// A member function as a plain one, with `this` as its first argument or without it.
#define GPUPLUG_PROBE_QUALIFIED(...)                                                               \
    template <class R, class C, class... A>                                                        \
    __device__ auto with_this(R (C::*)(A...) __VA_ARGS__)->R (*)(C *, A...);                       \
    template <class R, class C, class... A>                                                        \
    __device__ auto without_this(R (C::*)(A...) __VA_ARGS__)->R (*)(A...);
GPUPLUG_PROBE_QUALIFIED()
GPUPLUG_PROBE_QUALIFIED(const)
GPUPLUG_PROBE_QUALIFIED(&)
GPUPLUG_PROBE_QUALIFIED(const &)
GPUPLUG_PROBE_QUALIFIED(&&)
GPUPLUG_PROBE_QUALIFIED(const &&)
GPUPLUG_PROBE_QUALIFIED(volatile)
GPUPLUG_PROBE_QUALIFIED(const volatile)
GPUPLUG_PROBE_QUALIFIED(volatile &)
GPUPLUG_PROBE_QUALIFIED(const volatile &)
GPUPLUG_PROBE_QUALIFIED(volatile &&)
GPUPLUG_PROBE_QUALIFIED(const volatile &&)
__device__ auto without_this(...) -> void (*)();

// Debug information describes a class only if some code needs its size.
template <class T, class = char[sizeof(T)]>
__device__ __forceinline__ T *step(T *p, int) {
    return p + 1;
}
template <class T>
__device__ __forceinline__ T *step(T *p, long) {
    return p;
}

template <class T>
inline constexpr bool is_const = false;
template <class T>
inline constexpr bool is_const<const T &> = true;

// The vtable of this class has all of T's virtual functions.
template <int Number, class T>
struct derived : T {
    __device__ derived();
    __device__ virtual void gpuplug_last() {}
};

template <class T>
struct local_record {
    T *address;
};

template <class T, T *Address>
__device__ __attribute__((used)) local_record<T> gpuplug_local = {Address};

} // namespace gpuplug::probe

// For the one macro that expands among the user's macros. Ahead of the others, gp_probes_write()
// undefines the plain words that they spell.
namespace gpuplug_probe = gpuplug::probe;

#define GPUPLUG_PROBE_TEXT(n, ...)                                                                 \
    __device__ auto gpuplug_text_##n = ::gpuplug::detail::text<__VA_ARGS__>::spelt();

// A function whose argument points to the type, which is complete if it can be.
#define GPUPLUG_PROBE_TYPE(n, ...)                                                                 \
    extern "C" __device__ auto gpuplug_type_##n(::gpuplug::probe::same<__VA_ARGS__> *gpuplug_p) {  \
        return ::gpuplug::probe::step(gpuplug_p, 0);                                               \
    }

// What the type is made of, as PLUGIN_VARIABLE spells it.
#define GPUPLUG_PROBE_ELEMENTS(n, ...)                                                             \
    GPUPLUG_PROBE_TEXT(n, ::gpuplug::detail::elements<__VA_ARGS__>)

// A variable that points to the type of a function. With arguments, it chooses among overloads.
#define GPUPLUG_PROBE_FUNCTION(n, address) __device__ decltype(+address) gpuplug_function_##n;
#define GPUPLUG_PROBE_OVERLOAD(n, address, ...)                                                    \
    template <class GpuplugResult>                                                                 \
    __device__ auto gpuplug_pick_##n(GpuplugResult(*gpuplug_f) __VA_ARGS__)->decltype(gpuplug_f);  \
    GPUPLUG_PROBE_MEMBER(n, address, __VA_ARGS__)
#define GPUPLUG_PROBE_MEMBER(n, address, ...)                                                      \
    template <class GpuplugResult, class GpuplugClass>                                             \
    __device__ auto gpuplug_pick_##n(GpuplugResult(GpuplugClass::*gpuplug_f) __VA_ARGS__)          \
        ->decltype(::gpuplug::probe::with_this(gpuplug_f));                                        \
    GPUPLUG_PROBE_FUNCTION(n, gpuplug_pick_##n(address))

// A flag that is set if a const object's member is const too, so not mutable.
#define GPUPLUG_PROBE_CONST(n, member, ...)                                                        \
    __device__ bool gpuplug_flag_##n = ::gpuplug::probe::is_const<decltype((                       \
        ::gpuplug::probe::lvalue<const ::gpuplug::probe::same<__VA_ARGS__>>().member))>;

#define GPUPLUG_PROBE_VTABLE(n, ...) template struct gpuplug::probe::derived<n, __VA_ARGS__>;

// A vtable has zeros for pure virtual functions. Only the error that this gives names them.
#define GPUPLUG_PROBE_CONCRETE(n, ...)                                                             \
    struct gpuplug_concrete_##n {                                                                  \
        ::gpuplug::probe::same<__VA_ARGS__> gpuplug_value;                                         \
    };

// A pointer to a virtual function, which holds its place in the vtable, and the function's type.
#define GPUPLUG_PROBE_METHOD(n, address)                                                           \
    __device__ auto gpuplug_method_##n = address;                                                  \
    GPUPLUG_PROBE_FUNCTION(n, ::gpuplug::probe::without_this(gpuplug_method_##n))                  \
    GPUPLUG_PROBE_TEXT(n, ::gpuplug::detail::spelling<decltype(gpuplug_method_##n)>)
#define GPUPLUG_PROBE_METHOD_OVERLOAD(n, address, ...)                                             \
    template <class GpuplugResult, class GpuplugClass>                                             \
    __device__ constexpr auto gpuplug_pick_##n(GpuplugResult(GpuplugClass::*gpuplug_f)             \
                                                   __VA_ARGS__) {                                  \
        return gpuplug_f;                                                                          \
    }                                                                                              \
    GPUPLUG_PROBE_METHOD(n, gpuplug_pick_##n(address))

// Follows the declaration of a function's static, which debug information leaves out.
#define GPUPLUG_PROBE_LOCAL(name)                                                                  \
    static_assert(((void)&::gpuplug_probe::gpuplug_local<decltype(name), &name>, true));

#endif
