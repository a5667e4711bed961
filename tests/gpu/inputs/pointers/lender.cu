// Leaves the address of one of its functions with the dispatcher.
#include "shared.h"

#ifndef VERSION
#define VERSION 1
#endif
#ifndef RESULT
#define RESULT float
#endif
#ifndef ARGUMENT
#define ARGUMENT float
#endif

#ifndef REMOVED
__device__ RESULT lent(ARGUMENT x) {
    return x + VERSION;
}
#endif

__device__ float lender(float) {
#if !defined(REMOVED) && !defined(UNUSED)
    stored = reinterpret_cast<float (*)(float)>(lent);
#endif
    return 0;
}
