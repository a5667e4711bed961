// The GNU built-ins that nvcc takes from its host compiler, and that portable code leans on.
#ifndef GPUPLUG_STD_DETAIL_GNU_H
#define GPUPLUG_STD_DETAIL_GNU_H

#define __builtin_popcount __popc
#define __builtin_popcountll __popcll
#define __builtin_clz __clz
#define __builtin_clzll __clzll
#define __builtin_ctz(x) (__ffs(x) - 1)
#define __builtin_ctzll(x) (__ffsll(x) - 1)
#define __builtin_memcpy memcpy
#define __builtin_memset memset
#define __builtin_inff() HUGE_VALF
#define __builtin_inf() HUGE_VAL

#endif
