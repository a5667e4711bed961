__device__ int add(int a, int b) {
    return a + b;
}

__device__ bool ascending(int a, int b) {
    return a < b;
}

__device__ bool is_even(int x) {
    return x % 2 == 0;
}

PLUGIN_EXPORT(int(int, int), add);
PLUGIN_EXPORT(bool(int, int), ascending);
PLUGIN_EXPORT(bool(int), is_even);
