// What a kernel that was built for the host gets from the emulator.
#ifndef TEST_ARRAYS_EMULATOR_H
#define TEST_ARRAYS_EMULATOR_H

#include <gpuplug/host.h>

typedef struct emulated_index {
    unsigned x, y;
} emulated_index;

typedef struct emulated_gpu {
    emulated_index thread, block, block_size;
    char *shared;
    void (*barrier)(void);
    unsigned (*shuffle)(unsigned word, int bits);
    void *(*check_access)(unsigned long long address, size_t size, size_t alignment);
    const plugin_host_function *(*callee)(int which, unsigned slot);
} emulated_gpu;

// Runs each block of a grid, in which every thread calls `entry`. It fills in the indices, the
// barrier and the shuffle. The process ends if threads wait for others that never come.
void emulate_grid(emulated_gpu *gpu, const unsigned grid[2], unsigned threads,
                  void (*entry)(const void *), const void *parameters);

#endif
