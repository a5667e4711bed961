// The records that device.cuh's macros leave for the library; abi.h has their format. On a GPU they
// are variables that it reads from the cubin, and in a CPU twin a list. Not for direct use.
#ifndef GPUPLUG_DETAIL_RECORD_CUH
#define GPUPLUG_DETAIL_RECORD_CUH

#include <gpuplug/detail/spelling.cuh>

#ifdef GPUPLUG_TWIN
extern "C" __attribute__((visibility("default"))) gpuplug_twin_state gpuplug_twin_module;
#endif

namespace gpuplug::detail {

// NVRTC has no __COUNTER__, so records are not declared under unique names: they are instances of
// a variable template. This carries a string literal there, eight bytes to an argument.
#ifdef GPUPLUG_WRAPPER
inline namespace GPUPLUG_JOIN(GPUPLUG_WRAPPER, _names) {
#endif
    template <word... Chunks>
    struct name {
        GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
            const word chunks[] = {Chunks...};
            for (word chunk : chunks) {
                for (; chunk; chunk >>= 8)
                    out.put(char(chunk & 255));
            }
        }
    };
#ifdef GPUPLUG_WRAPPER
}

// Lets a pin name an export, wherever in the plugin that was made.
template <class Name>
struct export_called {
    friend __device__ void *gpuplug_exported(export_called);
    friend __device__ void *gpuplug_exported_by_address(export_called);
};
#endif

template <word... Chunks>
using name_of = name<Chunks...>;

GPUPLUG_ANYWHERE constexpr word chunk_at(const char *s, int size, int at) {
    word bytes = 0;
    for (int i = 0; i < 8 && at + i < size; ++i)
        bytes |= word((unsigned char)s[at + i]) << 8 * i;
    return bytes;
}

// clang-format off
#define GPUPLUG_CHUNK(s, at) ::gpuplug_detail::chunk_at(s, sizeof(s), at)
#define GPUPLUG_CHUNKS(s, at) GPUPLUG_CHUNK(s, at), GPUPLUG_CHUNK(s, at + 8), \
    GPUPLUG_CHUNK(s, at + 16), GPUPLUG_CHUNK(s, at + 24)
#define GPUPLUG_NAME(s) ::gpuplug_detail::name_of<GPUPLUG_CHUNKS(s, 0), GPUPLUG_CHUNKS(s, 32), \
    GPUPLUG_CHUNKS(s, 64), GPUPLUG_CHUNKS(s, 96)>
#define GPUPLUG_NAME_FITS(s) static_assert(sizeof(s) <= 129, "a name may have 128 characters at most")
// clang-format on

// What a record is about: a speller with the record's two words.
struct no_words {
    static constexpr word first = 0, second = 0;
};

template <class Name, class Signature>
struct about_interface : no_words {
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        out.put("interface\n");
        Name::write(out);
        out.put('\n');
        spelling<Signature>::write(out);
    }
};

template <class Name, class Signature>
struct about_slot : no_words {
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        out.put("slot\n");
        Name::write(out);
        out.put('\n');
        spelling<Signature>::write(out);
    }
};

template <bool Keep, class Name, class T, T *Address>
struct about_variable : no_words {
    static constexpr T *first = Address;
    GPUPLUG_ANYWHERE static constexpr void write(writer &out) {
        out.put(Keep ? "variable\nkeep\n" : "variable\n\n");
        elements<T>::write(out);
        out.put('\n');
        Name::write(out);
    }
};

template <class Field>
GPUPLUG_ANYWHERE constexpr void put_field(writer &out, const char *name, unsigned long offset) {
    out.put(name);
    out.number(offset);
    out.put(' ');
    out.number(sizeof(Field));
    out.put(' ');
    elements<Field>::write(out);
}

#ifdef __CUDACC__
template <class About>
struct record {
    decltype(+About::first) first;
    decltype(+About::second) second;
    text<About> spelt;
};

template <class About>
__device__ __attribute__((used)) record<About> gpuplug_record_v1 = {About::first, About::second,
                                                                    text<About>::spelt()};

template <class About, class Parameters>
struct parameters_record {
    word offset, size;
    text<About> spelt;
    alignas(16) Parameters defaults;
};

template <class About, class Parameters>
__device__ __attribute__((used)) parameters_record<About, Parameters> gpuplug_record_v1_parameters =
    {(GPUPLUG_RECORD_TEXT_OFFSET + sizeof(text<About>) + 15) / 16 * 16, sizeof(Parameters),
     text<About>::spelt(), Parameters{}};
#elif defined(GPUPLUG_TWIN)
template <class About>
inline constexpr text<About> stored_text = text<About>::spelt();

struct twin_item : gpuplug_twin_item {
    // One function constructs all of a twin's items. With this inlined there, GCC's alias analysis
    // takes time that grows faster than the square of their number.
    __attribute__((noinline)) twin_item(word one, word two, const char *what, unsigned long bytes)
        : gpuplug_twin_item{gpuplug_twin_module.items, one, two, what, bytes} {
        gpuplug_twin_module.items = this;
    }
};

template <class About>
__attribute__((used))
twin_item gpuplug_record_v1{word(About::first), word(About::second), stored_text<About>.data, 0};

#define GPUPLUG_TWIN_STORAGE(number, ...)                                                          \
    static ::gpuplug_detail::twin_item gpuplug_storage_##number(                                   \
        (unsigned long long)(&__VA_ARGS__), 0, "storage\n" #__VA_ARGS__, sizeof(__VA_ARGS__))
#endif

} // namespace gpuplug::detail

#if defined(__CUDACC__) || defined(GPUPLUG_TWIN)
#define GPUPLUG_CAN_CALL 1
#define GPUPLUG_RECORD(...)                                                                        \
    static_assert(((void)&::gpuplug_detail::gpuplug_record_v1<::gpuplug_detail::__VA_ARGS__>, true))
#else
#define GPUPLUG_RECORD(...) static_assert(true)
#endif

// A __managed__ variable's address is no constant, so its record has only its name. Of the tests of
// an address, only one for order tells nvcc's stand-in for it from a constant. NVRTC has no such
// test: the library defines GPUPLUG_RECORDS_BY_NAME for a source that does not compile without.
#ifdef GPUPLUG_RECORDS_BY_NAME
#define GPUPLUG_CONSTANT_ADDRESS(...) nullptr
#elif defined(__CUDACC_RTC__)
#define GPUPLUG_CONSTANT_ADDRESS(...) &__VA_ARGS__
#else
#define GPUPLUG_CONSTANT_ADDRESS(...)                                                              \
    (__builtin_constant_p(&__VA_ARGS__ < &__VA_ARGS__ + 1) ? &__VA_ARGS__ : nullptr)
#endif

#define GPUPLUG_VARIABLE_RECORD(keep, ...)                                                         \
    GPUPLUG_RECORD(about_variable<keep, GPUPLUG_NAME(#__VA_ARGS__), GPUPLUG_TYPE_OF(__VA_ARGS__),  \
                                  GPUPLUG_CONSTANT_ADDRESS(__VA_ARGS__)>)

// GPUPLUG_FIELDS(type, a, b, ...) spells each of up to 32 fields.
// clang-format off
#define GPUPLUG_FIELD(type, field) ::gpuplug_detail::put_field<decltype(type::field)>( \
    gpuplug_out, "\n" #field " ", GPUPLUG_OFFSET(type, field));
#define GPUPLUG_F1(t, f) GPUPLUG_FIELD(t, f)
#define GPUPLUG_F2(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F1(t, __VA_ARGS__)
#define GPUPLUG_F3(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F2(t, __VA_ARGS__)
#define GPUPLUG_F4(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F3(t, __VA_ARGS__)
#define GPUPLUG_F5(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F4(t, __VA_ARGS__)
#define GPUPLUG_F6(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F5(t, __VA_ARGS__)
#define GPUPLUG_F7(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F6(t, __VA_ARGS__)
#define GPUPLUG_F8(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F7(t, __VA_ARGS__)
#define GPUPLUG_F9(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F8(t, __VA_ARGS__)
#define GPUPLUG_F10(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F9(t, __VA_ARGS__)
#define GPUPLUG_F11(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F10(t, __VA_ARGS__)
#define GPUPLUG_F12(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F11(t, __VA_ARGS__)
#define GPUPLUG_F13(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F12(t, __VA_ARGS__)
#define GPUPLUG_F14(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F13(t, __VA_ARGS__)
#define GPUPLUG_F15(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F14(t, __VA_ARGS__)
#define GPUPLUG_F16(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F15(t, __VA_ARGS__)
#define GPUPLUG_F17(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F16(t, __VA_ARGS__)
#define GPUPLUG_F18(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F17(t, __VA_ARGS__)
#define GPUPLUG_F19(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F18(t, __VA_ARGS__)
#define GPUPLUG_F20(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F19(t, __VA_ARGS__)
#define GPUPLUG_F21(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F20(t, __VA_ARGS__)
#define GPUPLUG_F22(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F21(t, __VA_ARGS__)
#define GPUPLUG_F23(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F22(t, __VA_ARGS__)
#define GPUPLUG_F24(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F23(t, __VA_ARGS__)
#define GPUPLUG_F25(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F24(t, __VA_ARGS__)
#define GPUPLUG_F26(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F25(t, __VA_ARGS__)
#define GPUPLUG_F27(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F26(t, __VA_ARGS__)
#define GPUPLUG_F28(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F27(t, __VA_ARGS__)
#define GPUPLUG_F29(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F28(t, __VA_ARGS__)
#define GPUPLUG_F30(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F29(t, __VA_ARGS__)
#define GPUPLUG_F31(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F30(t, __VA_ARGS__)
#define GPUPLUG_F32(t, f, ...) GPUPLUG_FIELD(t, f) GPUPLUG_F31(t, __VA_ARGS__)
#define GPUPLUG_33RD(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
    a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, n, ...) n
#define GPUPLUG_FIELDS(type, ...) GPUPLUG_JOIN(GPUPLUG_F, GPUPLUG_33RD(__VA_ARGS__, 32, 31, 30, 29, \
    28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, \
    3, 2, 1, 0))(type, __VA_ARGS__)
// clang-format on

#ifdef __CUDACC_RTC__
#define GPUPLUG_OFFSET(type, field) ((unsigned long)__INTADDR__(&((type *)0)->field))
#else
#define GPUPLUG_OFFSET(type, field) __builtin_offsetof(type, field)
#endif

#endif
