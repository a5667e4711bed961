// Pointers in initialisers. The argument chooses one, and its target has the version in its tens.
#ifndef VERSION
#define VERSION 1
#endif

extern __device__ int counts[4];

__device__ int numbers[3] = {10 * VERSION, 10 * VERSION + 1, 10 * VERSION + 2};

static __device__ int first() {
    return 10 * VERSION + 3;
}

static __device__ int second() {
    return 10 * VERSION + 4;
}

#pragma pack(push, 1)
struct Packed {
    char tag;
    int *number;
    int (*function)();
};
#pragma pack(pop)

__device__ int *inside = &numbers[1];
__device__ Packed packed = {'p', &numbers[2], first};
__constant__ int (*functions[2])() = {first, second};
__constant__ int *from_constant = numbers;
__device__ int *outside = &counts[2];

__device__ float initialised(float choice) {
    const int which = int(choice);
    return which == 0   ? *from_constant
           : which == 1 ? *inside
           : which == 2 ? *packed.number
           : which == 3 ? packed.function()
           : which == 4 ? functions[blockDim.x > 0]()
                        : *outside;
}
