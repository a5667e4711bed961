// Thrust and CUB, with functors and lambdas that call plugins.
#include "cases.cuh"

#include <cub/device/device_reduce.cuh>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

struct by_key {
    plugin_ref<float(float)> key;
    __device__ bool operator()(float a, float b) const { return key(a) < key(b); }
};

void thrust_and_cub() {
    thrust::device_vector<float> numbers(5000), scaled(5000);
    thrust::sequence(numbers.begin(), numbers.end());
    float *largest = on_device<float>();
    for (const int factor : {2, -3, 4}) {
        scale_by(factor);
        const function f = scale();
        const auto key = gpuplug::find<float(float)>(gpuplug::program_runtime(), "scale");
        thrust::sort(numbers.begin(), numbers.end(), by_key{key});
        EXPECT_EQUAL(float(numbers[0]), factor < 0 ? 4999 : 0);
        thrust::transform(numbers.begin(), numbers.end(), scaled.begin(),
                          [f] __device__(float x) { return f(x); });
        EXPECT_EQUAL(float(scaled[1]), factor * (factor < 0 ? 4998 : 1));

        const auto choose = [key] __device__(float a, float b) -> float {
            return key(a) > key(b) ? a : b;
        };
        size_t bytes = 0;
        OK(cub::DeviceReduce::Reduce(nullptr, bytes, numbers.begin(), largest, 5000, choose, 7.0f));
        OK(cub::DeviceReduce::Reduce(on_device<char>(bytes), bytes, numbers.begin(), largest, 5000,
                                     choose, 7.0f));
        EXPECT_EQUAL(fetch(largest), factor < 0 ? 0 : 4999);
    }
}

int main(int argc, char **argv) {
    return run_cases(argc, argv, {CASE(thrust_and_cub)});
}
