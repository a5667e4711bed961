#ifndef VERSION
#define VERSION 1
#endif

// Version 9 has another size.
__device__ int cells[VERSION == 9 ? 4096 : 4] = {100 * VERSION, 100 * VERSION + 10,
                                                 100 * VERSION + 20, 100 * VERSION + 30};
__device__ int calls;
PLUGIN_KEEP(calls);

struct alignas(1024) Page {
    int first;
};
__device__ Page page;

// Counts up one cell, and returns it.
__device__ float table(float index) {
    page.first = ++calls;
    return ++cells[int(index)];
}
