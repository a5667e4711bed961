#include <new>

#ifndef VERSION
#define VERSION 0
#endif

// The host sets `stamp` in the load that brings this code, so a result names both.
__device__ int stamp;

struct Versioned {
    __device__ virtual int version() const { return VERSION; }
};

__device__ int version() {
    return VERSION;
}

// These are made once, by the first generation.
struct Held {
    const int *stamp;
    int (*function)();
    const Versioned *object;
};
__device__ Held held;
__device__ void *room[2];
PLUGIN_KEEP(held);
PLUGIN_KEEP(room);

// A negative argument makes them. The result is negative if one has not followed the code.
__device__ float stamped(float x) {
    if (x < 0) {
        held = {&stamp, version, new (room) Versioned};
        return 0;
    }
    const bool followed =
        held.stamp == &stamp && held.function() == VERSION && held.object->version() == VERSION;
    return followed ? 2 * *held.stamp + VERSION : -1;
}
