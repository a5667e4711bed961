// A plugin that uses these returns its argument if all is well, and minus the line that failed.
#pragma once

#define CHECK(...)                                                                                 \
    if (!(__VA_ARGS__))                                                                            \
    return -__LINE__

#define CHECK_NEAR(found, expected) CHECK(fabs((found) / double(expected) - 1) < 1e-5)

template <class A, class B>
inline constexpr bool same = false;
template <class A>
inline constexpr bool same<A, A> = true;

#define CHECK_TYPE(type, ...) static_assert(same<type, decltype(__VA_ARGS__)>)
