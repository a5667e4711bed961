// For the examples that use the CUDA runtime. Nothing here uses gpuplug.
#ifndef EXAMPLE_CUDA_HPP
#define EXAMPLE_CUDA_HPP

#include <cuda_runtime.h>

#include "checks.hpp"

namespace example {

// Throws if a call of the CUDA runtime failed.
inline void cuda(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

// An array from cudaMalloc().
template <class T>
class cuda_array {
  public:
    explicit cuda_array(const std::vector<T> &values) : count_(values.size()) {
        cuda(cudaMalloc(&data_, count_ * sizeof(T)));
        cuda(cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
        cuda(cudaDeviceSynchronize()); // for the sake of non-blocking streams
    }
    explicit cuda_array(size_t count) : cuda_array(std::vector<T>(count)) {}
    cuda_array(const cuda_array &) = delete;
    cuda_array &operator=(const cuda_array &) = delete;
    ~cuda_array() { cudaFree(data_); }

    T *data() const { return data_; }

    // Waits for the device, and throws if a launch has failed.
    std::vector<T> read() const {
        std::vector<T> values(count_);
        cuda(cudaGetLastError());
        cuda(cudaDeviceSynchronize());
        cuda(cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }

  private:
    size_t count_;
    T *data_ = nullptr;
};

} // namespace example

#endif
