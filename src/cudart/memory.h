// Running out of host memory ends the program, as it does in libgpuplug.
#ifndef GP_CUDART_MEMORY_H
#define GP_CUDART_MEMORY_H

#include <stdlib.h>

static inline void *gp_cudart_resize(void *array, size_t count, size_t size) {
    void *resized = reallocarray(array, count ? count : 1, size);
    if (!resized)
        abort();
    return resized;
}

// Filled with zeros.
static inline void *gp_cudart_allocate(size_t count, size_t size) {
    void *array = calloc(count ? count : 1, size);
    if (!array)
        abort();
    return array;
}

#endif
