// For the examples that also use the CUDA runtime.
#ifndef EXAMPLE_CUDA_HPP
#define EXAMPLE_CUDA_HPP

#include <cuda_runtime.h>

#include "example.hpp"

namespace example {

// Throws if a call of the CUDA runtime failed.
inline void cuda(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

} // namespace example

#endif
