// The called side: turns a user's function into a table entry. Nothing here casts a function, so
// the compiler checks every export. Not for direct use.
#ifndef GPUPLUG_DETAIL_EXPORT_CUH
#define GPUPLUG_DETAIL_EXPORT_CUH

#include <gpuplug/detail/call.cuh>

#ifdef GPUPLUG_CAN_CALL
namespace gpuplug::detail {

template <class T>
inline constexpr bool is_void = false;
template <>
inline constexpr bool is_void<void> = true;

// Whether a class is copied as bytes. Its assignment may do more, as a pair's does.
template <class T>
inline constexpr bool is_plain = __is_trivially_constructible(T, const T &) &&
                                 __is_trivially_constructible(T, T &&);

// A GPUPLUG_KIND. An incomplete type has no other.
template <class T, class = void>
inline constexpr char kind_of = GPUPLUG_KIND_OTHER;

template <class T>
GPUPLUG_ANYWHERE constexpr char kind_of_complete() {
    if constexpr (__is_enum(T))
        return (__underlying_type(T))-1 > 0 ? GPUPLUG_KIND_UNSIGNED : GPUPLUG_KIND_SIGNED;
    else if constexpr (__is_class(T) || __is_union(T))
        return is_plain<T> ? GPUPLUG_KIND_PLAIN : GPUPLUG_KIND_OTHER;
    else
        return GPUPLUG_KIND_OTHER;
}

template <class T>
inline constexpr char kind_of<T, decltype(void(sizeof(T)))> = kind_of_complete<T>();

template <class T>
struct referent : declared<T> {};
template <class T>
struct referent<T &> : declared<T> {};
template <class T>
struct referent<T &&> : declared<T> {};

template <class T>
using untyped_address = void *;

#ifdef GPUPLUG_TWIN
template <class R, class... A, size_t... I>
void apply_to(tag<R(A...)>, std::index_sequence<I...>, void (*function)(), const void *parameters,
              [[maybe_unused]] void *const *arguments, [[maybe_unused]] void *result) {
    const auto call = [&]() -> R {
        return reinterpret_cast<R (*)(A..., const void *)>(function)(
            static_cast<A &&>(*reinterpret_cast<type_in<referent<A>> *>(arguments[I]))...,
            parameters);
    };
    if constexpr (std::is_object_v<R>)
        ::new (result) R(call());
    else
        (void)call();
}

// A gpuplug_twin_apply.
template <class R, class... A>
void apply(void (*function)(), const void *parameters, void *const *arguments, void *result) {
    detail::apply_to(tag<R(A...)>{}, std::index_sequence_for<A...>{}, function, parameters,
                     arguments, result);
}
#endif

template <class Signature>
struct exporter {
    static_assert(sizeof(tag<Signature>) == 0,
                  "an interface is a function type such as float(float), and not a pointer to one");
};

template <class R, class... A>
struct exporter<R(A...)> {
    // pick_overload() chooses among a function's overloads, and deduces its template arguments.
    GPUPLUG_ANYWHERE static constexpr auto pick_overload(R (*f)(A...)) { return f; }
    template <class P, class = decltype(gpuplug_parameters_of((P *)nullptr))>
    GPUPLUG_ANYWHERE static constexpr auto pick_overload(R (*f)(const P &, A...)) {
        return f;
    }

    GPUPLUG_ANYWHERE static void parameters_of(R (*)(A...));
    template <class P>
    GPUPLUG_ANYWHERE static P parameters_of(R (*)(const P &, A...));

    template <auto F, class P = decltype(parameters_of(F))>
    struct direct {
        const P *parameters;
        GPUPLUG_DEVICE R operator()(A... a) const {
            if constexpr (is_void<P>)
                return F(static_cast<A &&>(a)...);
            else
                return F(*parameters, static_cast<A &&>(a)...);
        }
    };

    template <auto F>
    GPUPLUG_DEVICE static R call([[maybe_unused]] A... a, const void *parameters) {
        using P = decltype(parameters_of(F));
        return direct<F>{static_cast<const P *>(parameters)}(static_cast<A &&>(a)...);
    }

#ifdef GPUPLUG_WRAPPER
    // For the kernels for arrays. They have stand-ins for the user's types, and the optimiser does
    // not inline a call whose types are not the function's very own.
    template <auto F>
    GPUPLUG_DEVICE static void call_by_address(untyped_address<A>... a, void *result,
                                               const void *parameters) {
        if constexpr (is_void<R>) {
            call<F>(*static_cast<type_in<referent<A>> *>(a)..., parameters);
        } else {
            const R value = call<F>(*static_cast<type_in<referent<A>> *>(a)..., parameters);
            memcpy(result, &value, sizeof value);
        }
    }
#endif

    template <auto F, class Loop, class LoopSignature>
    struct looped;

    template <auto F, class Loop, class S, class... B>
    struct looped<F, Loop, S(B...)> {
        GPUPLUG_DEVICE static S call([[maybe_unused]] B... b, const void *parameters) {
            GPUPLUG_RECORD(about_interface<name<0>, S(B...)>);
            using P = decltype(parameters_of(F));
            if constexpr (is_void<P>) {
                return Loop::gpuplug_run(direct<F>{}, static_cast<B &&>(b)...);
            } else {
                const P copy = *static_cast<const P *>(parameters); // stays in registers
                return Loop::gpuplug_run(direct<F>{&copy}, static_cast<B &&>(b)...);
            }
        }
    };

    template <auto F>
    GPUPLUG_ANYWHERE static constexpr auto entry() {
        return &call<F>;
    }

    template <auto F, class Loop>
    GPUPLUG_ANYWHERE static constexpr auto loop() {
#ifdef GPUPLUG_TWIN
        return &detail::apply<R, A...>;
#else
        if constexpr (is_void<Loop>)
            return word(0);
        else
            return &looped<F, Loop, typename Loop::gpuplug_signature>::call;
#endif
    }

    template <auto F, class Loop>
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        using P = decltype(parameters_of(F));
        spelling<R(A...)>::write(out);
        out.put('\n');
        if constexpr (!is_void<Loop>)
            Loop::write(out);
        out.put('\n');
        if constexpr (!is_void<P>)
            spelling<P>::write(out);
        out.put('\n');
        (out.put(kind_of<type_in<referent<A>>>), ...);
        out.put(kind_of<R>);
    }
};

template <class... A>
struct exporter<plugin_global<void(A...)>> {
    GPUPLUG_ANYWHERE static constexpr auto pick_overload(void (*f)(A...)) { return f; }

    template <auto F>
    GPUPLUG_ANYWHERE static constexpr auto entry() {
#ifdef GPUPLUG_TWIN
        return word(0);
#else
        return F;
#endif
    }

    template <auto F, class Loop>
    GPUPLUG_ANYWHERE static constexpr word loop() {
        return 0;
    }

    template <auto F, class Loop>
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        spelling<plugin_global<void(A...)>>::write(out);
        out.put("\n\n");
    }
};

template <class Signature>
using exporter_of = exporter<Signature>;

template <class Name, class Signature, class Loop, auto F>
struct about_export {
    static constexpr auto first = exporter<Signature>::template entry<F>();
    static constexpr auto second = exporter<Signature>::template loop<F, Loop>();

    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        out.put("export\n");
        Name::write(out);
        out.put('\n');
        exporter<Signature>::template write<F, Loop>(out);
    }

#ifdef GPUPLUG_WRAPPER
    friend __device__ void *gpuplug_exported(export_called<Name>) {
        return (void *)first;
    }

    friend __device__ void *gpuplug_exported_by_address(export_called<Name>) {
        return (void *)&exporter<Signature>::template call_by_address<F>;
    }
#endif
};

} // namespace gpuplug::detail
#endif

#endif
