// The least that any run-time compiler must do: one call of NVRTC.
#ifndef BENCH_NVRTC_HPP
#define BENCH_NVRTC_HPP

#include "harness/rig.hpp"

// The milliseconds from source to cubin, with default options and NVRTC's own cache off.
double time_bare_compile(const Settings &settings, const Gelu &gelu);

// The milliseconds for all of them, shared among warm processes. Call it before any use of CUDA.
double time_bare_compiles(const Settings &settings, const std::vector<Gelu> &gelus,
                          unsigned processes);

#endif
