// A scan and a sort of Thrust's, and a select of CUB's. Each takes a functor that calls a named
// slot, and plugins.yaml says which plugin's function is in it.
#include <gpuplug/cudart.h>
#include <gpuplug/device.cuh>

#include <cub/device/device_select.cuh>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "../example_cuda.hpp"

#include <algorithm>
#include <numeric>

PLUGIN_SLOT(combine, int(int, int));
PLUGIN_SLOT(before, bool(int, int));
PLUGIN_SLOT(keep, bool(int));

struct Combine {
    __device__ int operator()(int a, int b) const { return combine(a, b); }
};

struct Before {
    __device__ bool operator()(int a, int b) const { return before(a, b); }
};

struct Keep {
    __device__ bool operator()(int x) const { return keep(x); }
};

using Numbers = std::vector<int>;

static Numbers scanned(const Numbers &numbers) {
    const example::cuda_array<int> array(numbers);
    int *const first = array.data();
    thrust::inclusive_scan(thrust::device, first, first + numbers.size(), first, Combine{});
    return array.read();
}

static Numbers sorted(const Numbers &numbers) {
    const example::cuda_array<int> array(numbers);
    thrust::sort(thrust::device, array.data(), array.data() + numbers.size(), Before{});
    return array.read();
}

static Numbers selected(const Numbers &numbers) {
    const example::cuda_array<int> input(numbers), output(numbers.size()), count(1);
    size_t bytes = 0;
    const auto select = [&](void *scratch) {
        example::cuda(cub::DeviceSelect::If(scratch, bytes, input.data(), output.data(),
                                            count.data(), int(numbers.size()), Keep{}));
    };
    select(nullptr);
    const example::cuda_array<char> scratch(bytes);
    select(scratch.data());
    Numbers kept = output.read();
    kept.resize(count.read()[0]);
    return kept;
}

// Compares the three results with the standard library's, for the rules that should be live.
template <class Operation, class Order>
static void check(const Numbers &numbers, Operation operation, Order order, int divisor) {
    Numbers expected(numbers.size());
    std::partial_sum(numbers.begin(), numbers.end(), expected.begin(), operation);
    example::expect(scanned(numbers) == expected, "the scan agrees with std::partial_sum");

    expected = numbers;
    std::sort(expected.begin(), expected.end(), order);
    example::expect(sorted(numbers) == expected, "the sort agrees with std::sort");

    expected.clear();
    std::copy_if(numbers.begin(), numbers.end(), std::back_inserter(expected),
                 [=](int x) { return x % divisor == 0; });
    example::expect(selected(numbers) == expected, "the select agrees with std::copy_if");
}

static void scan_sort_and_select() {
    const example::Workspace workspace("plugins.yaml");
    Numbers numbers(100000);
    for (size_t i = 0; i < numbers.size(); i++)
        numbers[i] = int(i * 7919 % 1009);

    plugin_runtime *runtime = gpuplug::program_runtime();
    gpuplug::load(runtime, "plugins.yaml");
    check(numbers, std::plus<>(), std::less<>(), 2);

    std::printf("after an edit of all three rules:\n");
    workspace.edit("rules.cu", "a + b", "a ^ b");
    workspace.edit("rules.cu", "a < b", "a > b");
    workspace.edit("rules.cu", "x % 2", "x % 6");
    gpuplug::load(runtime, "plugins.yaml");
    check(numbers, std::bit_xor<>(), std::greater<>(), 6);
}

int main() {
    return example::run(scan_sort_and_select);
}
