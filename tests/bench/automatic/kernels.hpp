// The device code of a program whose slots nobody has marked.
#ifndef BENCH_AUTOMATIC_KERNELS_HPP
#define BENCH_AUTOMATIC_KERNELS_HPP

#include <cuda_runtime_api.h>

// Through the slots "pass" and "cell_model", as in device/loops.cu.
void launch_passes(cudaStream_t stream, unsigned blocks, unsigned threads, const float *input,
                   float *output, int steps);
void launch_cells(cudaStream_t stream, unsigned blocks, unsigned threads, const float *input,
                  float *spikes, int steps);

// Thrust's sort, through the slot "before" or with that comparison compiled in. `scratch` must be
// twice as large as the keys.
void sort_by_slot(cudaStream_t stream, float *keys, size_t count, char *scratch);
void sort_compiled_in(cudaStream_t stream, float *keys, size_t count, char *scratch);

#endif
