#include "queue.h"

__device__ Result work(unsigned task) {
    __nanosleep(1'000'000); // stands for a millisecond of work
    return {task, VERSION};
}
