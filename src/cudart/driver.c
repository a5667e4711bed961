#include "cudart/driver.h"

#include "cudart/environment.h"
#include "cudart/wrap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static gp_cudart_driver functions;
static const gp_cudart_driver *_Atomic complete;
static const char *problem;

static bool find(const char *name, unsigned version, void **function) {
    const cudaError_t code =
        cudaGetDriverEntryPointByVersion(name, function, version, cudaEnableLegacyStream, NULL);
    if (code && code != cudaErrorInvalidValue)
        problem = cudaGetErrorString(code);
    else if (code || !*function)
        problem = "the NVIDIA driver is too old to take plugins; install driver 575 or newer";
    return !problem;
}

static void find_all(void) {
#define GP_FIND(name, version) find("cu" #name, version, (void **)&functions.name) &&
    if (GP_CUDART_DRIVER_CALLS(GP_FIND) true)
        complete = &functions;
    else
        gp_cudart_log_error(problem);
#undef GP_FIND
}

const char *gp_cudart_driver_problem(void) {
    return problem;
}

const gp_cudart_driver *gp_cudart_cu(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!complete)
        pthread_once(&once, find_all);
    return complete;
}
