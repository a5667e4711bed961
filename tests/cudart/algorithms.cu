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

PLUGIN_SLOT(rank, float(float));
__constant__ float offset = 1;
__device__ unsigned ranked;

struct by_rank {
    __device__ bool operator()(float a, float b) const { return rank(a) < rank(b); }
};

__global__ void rank_one(float x, float *result) {
    ++ranked;
    *result = rank(x) + offset;
}

void expect_inlined(plugin_runtime *runtime) {
    gpuplug::checked(plugin_wait_inlined, runtime);
    plugin_slot_list *list = nullptr;
    gpuplug::checked(plugin_list, runtime, "float(float)", &list);
    for (size_t i = 0; i < list->count; i++) {
        const plugin_slot_info &slot = *list->slots[i];
        if (slot.reason)
            std::puts(slot.reason);
        EXPECT(slot.kind != PLUGIN_SLOT_NAMED ||
               (slot.form == PLUGIN_FORM_INLINED && !slot.reason));
    }
    plugin_slot_list_free(list);
}

void a_named_slot_is_inlined_without_asking() {
    plugin_runtime *runtime = gpuplug::program_runtime();
    thrust::device_vector<float> numbers(50000);
    float *result = on_device<float>();
    unsigned launches = 0;
    for (const int factor : {-3, 2}) {
        scale_by(factor);
        gpuplug::checked(plugin_declare_slot, runtime, "rank", "scale", nullptr);
        for (const float added : {10.0f, 20.0f, 30.0f}) {
            thrust::sequence(numbers.begin(), numbers.end(), 49999.0f * (factor > 0),
                             factor > 0 ? -1.0f : 1.0f);
            thrust::sort(numbers.begin(), numbers.end(), by_rank{});
            EXPECT_EQUAL(float(numbers[1]), factor < 0 ? 49998 : 1);
            OK(cudaMemcpyToSymbol(offset, &added, sizeof added));
            rank_one<<<1, 1>>>(2, result);
            EXPECT_EQUAL(fetch(result), 2 * factor + added);
            unsigned counted = 0;
            OK(cudaMemcpyFromSymbol(&counted, ranked, sizeof counted));
            EXPECT_EQUAL(counted, ++launches);
            expect_inlined(runtime);
            load("unrelated", "__device__ float unrelated(float x) { return " +
                                  std::to_string(launches) + "; }");
        }
    }
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(thrust_and_cub), CASE(a_named_slot_is_inlined_without_asking)});
}
