// A variadic template kernel that takes a callback. nvcc makes the instances that the program
// launches, as always, and each of them can call plugins.
#include <gpuplug/cudart.h>

#include "../example_cuda.hpp"

// Thread i passes element i of each array to the callback.
template <class... T>
__global__ void kernel(void (*callback)(T *...), T *...arrays) {
    callback((arrays + threadIdx.x)...);
}

static void launch_instances() {
    const example::Workspace workspace("callbacks.cu");
    plugin_runtime *runtime = gpuplug::program_runtime();
    gpuplug::load(runtime, "callbacks.cu");
    const auto square = gpuplug::pointer<void(double *)>(runtime, "square<double>");
    const auto to_whole = gpuplug::pointer<void(double *, int *)>(runtime, "to_whole");

    const example::cuda_array<double> numbers(std::vector{1.5, 2.75, -3.0});
    kernel<<<1, 3>>>(square, numbers.data());
    example::expect(numbers.read() == std::vector{2.25, 7.5625, 9.0},
                    "kernel<double> gives 2.25, 7.5625 and 9");

    const example::cuda_array<int> whole(3);
    kernel<<<1, 3>>>(to_whole, numbers.data(), whole.data());
    example::expect(whole.read() == std::vector{2, 7, 9}, "kernel<double, int> gives 2, 7 and 9");

    workspace.edit("callbacks.cu", "floor", "ceil");
    gpuplug::load(runtime, "callbacks.cu");
    kernel<<<1, 3>>>(to_whole, numbers.data(), whole.data());
    example::expect(whole.read() == std::vector{3, 8, 9}, "after a reload it gives 3, 8 and 9");
}

int main() {
    return example::run(launch_instances);
}
