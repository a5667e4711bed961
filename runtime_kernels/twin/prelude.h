// Lets the host's C++ compiler read a plugin: CUDA's qualifiers, types and functions, for the CPU.
#ifndef GPUPLUG_TWIN_PRELUDE_H
#define GPUPLUG_TWIN_PRELUDE_H

// libstdc++'s special functions are most of the time that <cmath> takes, and no GPU has them.
#define _GLIBCXX_BITS_SPECFUN_H 1

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define __host__
#define __device__
#define __global__
#define __constant__
#define __managed__
#define __noinline__
#define __forceinline__ inline

#endif
