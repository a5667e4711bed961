#include <gpuplug/device.cuh>

// Thread i passes element i of each array to the callback.
template <class... T>
__global__ void kernel(plugin_ref<void(T *...)> callback, T *...arrays) {
    callback((arrays + threadIdx.x)...);
}
