// A list built at run time: the host appends functions to a std::vector, and copies it to arrays in
// __device__ and __constant__ memory. Two are the program's own, one comes from a watched
// directory, and one did not exist when the program started.
#include <gpuplug/cudart.h>

#include "../example_cuda.hpp"

typedef void (*fptr)(int &, int &); // leaves its result in its first argument

__device__ void add(int &a, int &b) {
    a += b;
}

__device__ void subtract(int &a, int &b) {
    a -= b;
}

__device__ fptr add_pointer = add;
__device__ fptr subtract_pointer = subtract;

constexpr int capacity = 8;
__device__ fptr device_list[capacity];
__constant__ fptr constant_list[capacity];

// Thread i calls entry i.
__global__ void call_each(bool from_constant, int a, int b, int *results) {
    const unsigned i = threadIdx.x;
    const fptr entry = from_constant ? constant_list[i] : device_list[i];
    entry(a, b);
    results[i] = a;
}

static std::vector<fptr> list;

static void append(fptr function) {
    list.push_back(function);
    example::cuda(cudaMemcpyToSymbol(device_list, list.data(), list.size() * sizeof(fptr)));
    example::cuda(cudaMemcpyToSymbol(constant_list, list.data(), list.size() * sizeof(fptr)));
}

static fptr value_of(const fptr &symbol) {
    fptr function = nullptr;
    example::cuda(cudaMemcpyFromSymbol(&function, symbol, sizeof function));
    return function;
}

// Tells whether both arrays make `expected` of 12 and 15.
static bool gives(const std::vector<int> &expected) {
    const example::cuda_array<int> from_device(list.size()), from_constant(list.size());
    call_each<<<1, list.size()>>>(false, 12, 15, from_device.data());
    call_each<<<1, list.size()>>>(true, 12, 15, from_constant.data());
    return from_device.read() == expected && from_constant.read() == expected;
}

static void grow() {
    const example::Workspace workspace("operations");
    append(value_of(add_pointer));
    append(value_of(subtract_pointer));
    example::expect(gives({27, -3}), "the program's own functions give 27 and -3");

    plugin_runtime *runtime = gpuplug::program_runtime();
    gpuplug::watch(runtime, "operations");
    append(gpuplug::pointer<void(int &, int &)>(runtime, "multiply"));
    example::expect(gives({27, -3, 180}), "a plugin adds 180");

    workspace.write("operations/pick.cu",
                    "__device__ void pick(int &a, int &b) { a = max(a, b); }\n"
                    "PLUGIN_EXPORT(void(int &, int &), pick);\n");
    example::wait_for("the new file", [&] { return plugin_find(runtime, "pick") != 0; });
    append(gpuplug::pointer<void(int &, int &)>(runtime, "pick"));
    example::expect(gives({27, -3, 180, 15}), "a function written after start-up adds 15");

    workspace.edit("operations/pick.cu", "max", "min");
    example::wait_for("the edit", [] { return !gives({27, -3, 180, 15}); });
    example::expect(gives({27, -3, 180, 12}), "an edit makes that 12, with the list left alone");
}

int main() {
    return example::run(grow);
}
