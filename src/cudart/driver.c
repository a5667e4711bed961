#include "cudart/driver.h"

#include "cudart/wrap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static gp_cudart_driver functions;
static const gp_cudart_driver *_Atomic complete;

static bool find(const char *name, void **function) {
    return cudaGetDriverEntryPointByVersion(name, function, CUDA_VERSION, cudaEnableLegacyStream,
                                            NULL) == cudaSuccess &&
           *function;
}

static void find_all(void) {
#define GP_FIND(name) find("cu" #name, (void **)&functions.name) &&
    if (GP_CUDART_DRIVER_CALLS(GP_FIND) true)
        complete = &functions;
#undef GP_FIND
}

const gp_cudart_driver *gp_cudart_cu(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!complete)
        pthread_once(&once, find_all);
    return complete;
}
