// The benchmark's own use of CUDA. It goes through the static runtime, so that the program starts
// without a driver. Failures throw.
#ifndef BENCH_GPU_HPP
#define BENCH_GPU_HPP

#include "measure.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <memory>

void check(cudaError_t status);
void check(CUresult status);

template <class T>
class DeviceArray {
  public:
    // All its bits are set: as floats, it is NaN.
    explicit DeviceArray(size_t count) : count(count) {
        void *allocated = nullptr;
        check(cudaMalloc(&allocated, count * sizeof(T)));
        memory.reset(allocated);
        poison();
    }

    explicit DeviceArray(const std::vector<T> &values) : DeviceArray(values.size()) {
        check(cudaMemcpy(get(), values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
        check(cudaDeviceSynchronize());
    }

    T *get() const { return static_cast<T *>(memory.get()); }

    void poison() const {
        check(cudaDeviceSynchronize());
        check(cudaMemset(get(), 0xff, count * sizeof(T)));
        check(cudaDeviceSynchronize());
    }

    // Waits for all streams, and copies `length` elements from `first` on.
    std::vector<T> read(size_t first, size_t length) const {
        std::vector<T> values(length);
        check(cudaDeviceSynchronize());
        check(cudaMemcpy(values.data(), get() + first, length * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }

    std::vector<T> read() const { return read(0, count); }

  private:
    size_t count;
    std::unique_ptr<void, cudaError_t (*)(void *)> memory{nullptr, cudaFree};
};

// A function of the driver, in the form that it has had since CUDA 12.0.
#define DRIVER_FUNCTION(name) reinterpret_cast<decltype(&name)>(driver_function(#name))
void *driver_function(const char *name);

using Work = std::function<void()>;

// The device's milliseconds for each piece of work, which must be queued in `stream`. After a round
// to warm up, the pieces take turns with no wait between them, so that each sees the same clocks.
std::vector<Samples> time_on_device(cudaStream_t stream, const std::vector<Work> &pieces,
                                    int rounds);

// Few enough for the driver's queue never to fill.
constexpr int calls_in_batch = 100;

// The microseconds that one call of each piece takes the host. They take turns, a batch at a time,
// and each batch starts on an idle stream. One more round comes first, to warm up.
std::vector<Samples> time_on_host(cudaStream_t stream, const std::vector<Work> &pieces, int rounds);

#endif
