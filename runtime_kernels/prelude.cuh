// What nvcc gives a source file that includes nothing, and NVRTC does not. Every compile reads
// this, so the first attempt, which is -minimal, gets only what is cheap or would change a result.
#ifndef GPUPLUG_PRELUDE_CUH
#define GPUPLUG_PRELUDE_CUH

// libcu++ defines standard macros without looking, and so do sources written for bare NVRTC.
#pragma nv_diag_suppress 47

#include "std/detail/constants.h"
#include "std/detail/promotion.h"

#ifndef GPUPLUG_LONG_LONG // a source for bare NVRTC may have these names of its own
#include <climits>
// NVRTC's is an int. The host compiler's __null is a long, in overloads and templates too.
#undef NULL
#define NULL 0L
#endif

#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))

#ifndef __CUDACC_RTC_MINIMAL__
#include "std/detail/gnu.h"
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#endif

#endif
