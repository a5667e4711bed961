// Lets the host's C++ compiler read a plugin: CUDA's qualifiers, types and functions, for the CPU.
#ifndef GPUPLUG_TWIN_PRELUDE_H
#define GPUPLUG_TWIN_PRELUDE_H

// libstdc++'s special functions are much of the time that <cmath> takes, and no GPU has them.
#define _GLIBCXX_BITS_SPECFUN_H 1

#include <cassert>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <math.h>
#include <new>
#include <stdlib.h>
#include <utility>

// For a source that declares these itself, or needs them to be `long long`.
#ifdef GPUPLUG_LONG_LONG
#define int64_t gpuplug_int64_t
#define uint64_t gpuplug_uint64_t
#define intptr_t gpuplug_intptr_t
#define uintptr_t gpuplug_uintptr_t
typedef long long int64_t, intptr_t;
typedef unsigned long long uint64_t, uintptr_t;
namespace std {
using ::int64_t, ::intptr_t, ::uint64_t, ::uintptr_t;
}
#endif

#include <twin/detail/atomics.h>
#include <twin/detail/gpu_only.h>
#include <twin/detail/intrinsics.h>
#include <twin/detail/maths.h>
#include <twin/detail/qualifiers.h>
#include <twin/detail/vectors.h>

#endif
