// CUDA's qualifiers, most of which mean nothing on a CPU.
#ifndef GPUPLUG_TWIN_DETAIL_QUALIFIERS_H
#define GPUPLUG_TWIN_DETAIL_QUALIFIERS_H

// Keeps the toolkit's own definitions out, should one of its headers be read.
#define __HOST_DEFINES_H__

#define __host__
#define __device__
#define __global__
#define __constant__
#define __managed__
#define __grid_constant__
#define __device_builtin__
#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END
#define __inline_hint__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __cluster_dims__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

// Empty, because libstdc++ writes __attribute__((__noinline__)).
#define __noinline__

#ifndef __clang__
#define __builtin_assume(condition) static_cast<void>(0)
#endif

// How the twin defines one of CUDA's functions. As a template it gives way to a function of the
// same name in a newer C library, or in the part of a source that is meant for host compilers.
#define GPUPLUG_SHIM                                                                               \
    template <class = void>                                                                        \
    inline

#endif
