#ifndef VERSION
#define VERSION 1
#endif

__managed__ int fresh = 100 * VERSION;
__managed__ int lasting;

__device__ float managed(float) {
    ++lasting;
    return ++fresh;
}
