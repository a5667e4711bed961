// The baselines and the data of the group "arrays". Each call only queues work.
#ifndef BENCH_BASELINES_ARRAYS_HPP
#define BENCH_BASELINES_ARRAYS_HPP

#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

// The count is a multiple of 256.
void round_to_halves(const float *values, __half *halves, size_t count, cudaStream_t stream);

// As cub::DeviceReduce::ArgMax().
cudaError_t cub_argmax(void *space, size_t &bytes, const float *input, float *value, long *index,
                       size_t count, cudaStream_t stream);

// As cub::DeviceSegmentedReduce::Sum(). Row r runs from starts[r] to starts[r + 1].
cudaError_t cub_row_sums(void *space, size_t &bytes, const float *input, float *sums, int rows,
                         const int *starts, cudaStream_t stream);

#endif
