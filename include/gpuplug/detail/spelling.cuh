// Spells C++ types at compile time, the same way under NVRTC and nvcc. Host compilers differ only
// in how they write a template's integers. Mangled names would not do: int64_t is `long` for one
// and `long long` for another. Not for direct use.
#ifndef GPUPLUG_DETAIL_SPELLING_CUH
#define GPUPLUG_DETAIL_SPELLING_CUH

#include <gpuplug/detail/abi.h>

#if __cplusplus < 201703L
#error "gpuplug needs C++17 or later: use -std=c++17, or in CMake the property CUDA_STANDARD"
#endif

#ifdef __CUDACC__
#define GPUPLUG_ANYWHERE __host__ __device__
#define GPUPLUG_DEVICE __device__ __forceinline__
#else
#define GPUPLUG_ANYWHERE
#define GPUPLUG_DEVICE inline
#endif

#define GPUPLUG_STRING_(...) #__VA_ARGS__
#define GPUPLUG_STRING(...) GPUPLUG_STRING_(__VA_ARGS__)
#define GPUPLUG_JOIN_(a, b) a##b
#define GPUPLUG_JOIN(a, b) GPUPLUG_JOIN_(a, b)

// The interface of a kernel: plugin_global<void(float *, int)>.
template <class Signature>
struct plugin_global;

// The macros expand among the user's own, which may well be called `name`, `detail` or `type`. So
// they spell no plain word: they use this alias, and others in the namespace. Aliases leave the
// symbols in compiled code as they are.
namespace gpuplug::detail {}
namespace gpuplug_detail = gpuplug::detail;

namespace gpuplug::detail {

using word = unsigned long long;

// Counts and hashes what is put into it, and stores it if it has somewhere to.
struct writer {
    char *data = nullptr;
    int length = 0;
    word hash = GPUPLUG_HASH_START;
    bool in_layout = false;

    GPUPLUG_ANYWHERE constexpr void put(char c) {
        if (data)
            data[length] = c;
        ++length;
        if (c == '{' || c == '}')
            in_layout = c == '{';
        else if (!in_layout)
            hash = GPUPLUG_HASH_STEP(hash, c);
    }
    GPUPLUG_ANYWHERE constexpr void put(const char *s) {
        while (*s)
            put(*s++);
    }
    GPUPLUG_ANYWHERE constexpr void number(unsigned long n) {
        unsigned long unit = 1;
        while (n / unit >= 10)
            unit *= 10;
        for (; unit; unit /= 10)
            put(char('0' + n / unit % 10));
    }
};

// A speller is a type with a static `write(writer &)`.
template <class Speller>
GPUPLUG_ANYWHERE constexpr writer measure() {
    writer out;
    Speller::write(out);
    return out;
}

template <class Speller>
struct text {
    char data[measure<Speller>().length + 1] = {};

    GPUPLUG_ANYWHERE static constexpr text spelt() {
        text made;
        writer out{made.data};
        Speller::write(out);
        return made;
    }
};

GPUPLUG_ANYWHERE constexpr int prefix_length(const char *s, const char *prefix) {
    int n = 0;
    for (; prefix[n]; ++n) {
        if (s[n] != prefix[n])
            return 0;
    }
    return n;
}

template <class T>
GPUPLUG_ANYWHERE constexpr const char *pretty() {
    return __PRETTY_FUNCTION__; // "... T = Neuron]"
}

// The length of a needless "signed " at `s`, which is not the start of its text. A template's
// argument has one if the first typedef that named it had, as glibc's int32_t does.
GPUPLUG_ANYWHERE constexpr int redundant_sign(const char *s) {
    const int length =
        s[-1] == ' ' || s[-1] == '<' || s[-1] == '(' ? prefix_length(s, "signed ") : 0;
    return prefix_length(s + length, "char") ? 0 : length;
}

template <class T, class = void>
struct layout {
    GPUPLUG_ANYWHERE static constexpr void write(writer &) {}
};

template <class T>
struct layout<T, decltype(void(sizeof(T)))> {
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        out.put('{');
        out.number(sizeof(T));
        out.put(',');
        out.number(alignof(T));
        out.put('}');
    }
};

template <class T>
struct tag {};
template <class T>
using tag_of = tag<T>;

template <class T>
GPUPLUG_ANYWHERE constexpr const char *builtin_name(tag<T> *) {
    return nullptr;
}

#define GPUPLUG_BUILTIN(type, spelt)                                                               \
    GPUPLUG_ANYWHERE constexpr const char *builtin_name(tag<type> *) {                             \
        return spelt;                                                                              \
    }
GPUPLUG_BUILTIN(void, "void")
GPUPLUG_BUILTIN(bool, "bool")
GPUPLUG_BUILTIN(char, "char")
GPUPLUG_BUILTIN(signed char, "signed char")
GPUPLUG_BUILTIN(unsigned char, "unsigned char")
GPUPLUG_BUILTIN(short, "short")
GPUPLUG_BUILTIN(unsigned short, "unsigned short")
GPUPLUG_BUILTIN(int, "int")
GPUPLUG_BUILTIN(unsigned, "unsigned")
GPUPLUG_BUILTIN(long, "long")
GPUPLUG_BUILTIN(unsigned long, "unsigned long")
GPUPLUG_BUILTIN(long long, "long")
GPUPLUG_BUILTIN(unsigned long long, "unsigned long")
GPUPLUG_BUILTIN(float, "float")
GPUPLUG_BUILTIN(double, "double")
#if defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__) // NVRTC has no name for these
GPUPLUG_BUILTIN(__int128_t, "__int128")
GPUPLUG_BUILTIN(__uint128_t, "unsigned __int128")
#endif
#undef GPUPLUG_BUILTIN

template <class T>
struct spelling {
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        if constexpr (builtin_name((tag<T> *)nullptr) != nullptr) {
            out.put(builtin_name((tag<T> *)nullptr));
        } else {
            const char *s = pretty<T>();
            while (!prefix_length(s, "T = "))
                ++s;
            for (s += 4; s[1]; ++s) {
#ifdef GPUPLUG_WRAPPER // the namespace around an inlined plugin is no part of its types' names
                s += prefix_length(s, GPUPLUG_STRING(GPUPLUG_WRAPPER) "::");
#endif
                s += redundant_sign(s);
                out.put(*s == '{' ? '(' : *s == '}' ? ')' : *s);
            }
            layout<T>::write(out);
        }
    }
};

#define GPUPLUG_COMPOUND(type, before, after)                                                      \
    template <class T>                                                                             \
    struct spelling<type> {                                                                        \
        GPUPLUG_ANYWHERE static constexpr void write(writer &out) {                                \
            out.put(before);                                                                       \
            spelling<T>::write(out);                                                               \
            out.put(after);                                                                        \
        }                                                                                          \
    };
GPUPLUG_COMPOUND(T *, "", "*")
GPUPLUG_COMPOUND(T *const, "", "* const")
GPUPLUG_COMPOUND(T &, "", "&")
GPUPLUG_COMPOUND(T &&, "", "&&")
GPUPLUG_COMPOUND(const T, "const ", "")
GPUPLUG_COMPOUND(plugin_global<T>, "__global__ ", "")
#undef GPUPLUG_COMPOUND

template <class R, class... A>
struct spelling<R(A...)> {
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        spelling<R>::write(out);
        out.put('(');
        [[maybe_unused]] int count = 0;
        ((out.put(count++ ? ", " : ""), spelling<A>::write(out)), ...);
        out.put(')');
    }
};

using gpuplug_writer = writer;

// The base of a speller that a macro declares, and that has `gpuplug_write` in place of `write`.
template <class Speller>
struct macro_speller {
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) { Speller::gpuplug_write(out); }
};

template <class T>
GPUPLUG_ANYWHERE constexpr void put_type(writer &out, const char *before) {
    out.put(before);
    spelling<T>::write(out);
}

// The type of a variable. decltype takes a __managed__ one only inside an expression.
template <class T>
struct declared {
    using type = T;
};
template <class T>
GPUPLUG_ANYWHERE declared<T> declared_as(T &);
template <class Declared>
using type_in = typename Declared::type;
#define GPUPLUG_TYPE_OF(...)                                                                       \
    ::gpuplug_detail::type_in<decltype(::gpuplug_detail::declared_as((__VA_ARGS__)))>

// `To`, and const if `From` is.
template <class From, class To>
struct as_const_as : declared<To> {};
template <class From, class To>
struct as_const_as<const From, To> : declared<const To> {};

// Spells what a variable is made of: "12 float" for a float[3][4].
template <class T, unsigned long Count = 1>
struct elements {
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        if constexpr (__is_enum(T)) {
            elements<typename as_const_as<T, __underlying_type(T)>::type, Count>::write(out);
        } else {
            out.number(Count);
            out.put(' ');
            spelling<T>::write(out);
        }
    }
};

template <class T, unsigned long N, unsigned long Count>
struct elements<T[N], Count> : elements<T, N * Count> {};
template <class T, unsigned long Count>
struct elements<T[], Count> : elements<T, 0> {};

// With a second qualifier, a const pointer would be spelt like a pointer to const.
template <class T, unsigned long Count>
struct elements<T *const __restrict__, Count> : elements<T *const, Count> {};
template <class T, unsigned long Count>
struct elements<T *const volatile, Count> : elements<T *const, Count> {};
template <class T, class Class, unsigned long Count>
struct elements<T Class::*const, Count> {
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        elements<T Class::*, Count>::write(out);
        out.put(" const");
    }
};

} // namespace gpuplug::detail

#endif
