// A kernel's attributes and handles. The program's own copy of the kernel answers first, so that
// mistakes get the CUDA runtime's errors, and so that it can stand for the kernel in a graph.
#include "cudart/errors.h"
#include "cudart/submit.h"

GP_WRAPPED(cudaFuncGetAttributes);
GP_WRAPPED(cudaFuncSetAttribute);
GP_WRAPPED(cudaFuncSetCacheConfig);
GP_WRAPPED(cudaKernelSetAttributeForDevice);
GP_WRAPPED(cudaGetKernel);
GP_WRAPPED(cudaGetFuncBySymbol);

// Stores NULL unless the function is a kernel of the program's that can reach a plugin.
static cudaError_t find_handle(const void *function, plugin_kernel **handle) {
    const gp_cudart_kernel *kernel = gp_cudart_find_kernel(function);
    gp_cudart_device *device = kernel ? gp_cudart_start_device() : NULL;
    *handle = NULL;
    return device ? gp_cudart_kernel_on(device, kernel, handle) : cudaSuccess;
}

static cudaError_t read_attributes(plugin_kernel *handle, struct cudaFuncAttributes *attributes) {
    int shared = 0;
    int local = 0;
    const struct {
        CUfunction_attribute name;
        int *value;
    } wanted[] = {
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &shared},
        {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &local},
        {CU_FUNC_ATTRIBUTE_NUM_REGS, &attributes->numRegs},
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &attributes->maxThreadsPerBlock},
        {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, &attributes->maxDynamicSharedSizeBytes},
    };
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        plugin_error *error = NULL;
        if (plugin_kernel_get_attribute(handle, (int)wanted[i].name, wanted[i].value, &error))
            return gp_cudart_fail_with(error);
    }
    attributes->sharedSizeBytes = (size_t)shared;
    attributes->localSizeBytes = (size_t)local;
    return cudaSuccess;
}

cudaError_t wrap_cudaFuncGetAttributes(struct cudaFuncAttributes *attributes,
                                       const void *function) {
    plugin_kernel *handle = NULL;
    cudaError_t code = real_cudaFuncGetAttributes(attributes, function);
    if (!code)
        code = find_handle(function, &handle);
    return handle ? read_attributes(handle, attributes) : code;
}

// The CUDA runtime's attributes have the driver's numbers.
static cudaError_t set_in_every_generation(const void *function, enum cudaFuncAttribute name,
                                           int value) {
    plugin_kernel *handle = NULL;
    plugin_error *error = NULL;
    const cudaError_t code = find_handle(function, &handle);
    return handle && plugin_kernel_set_attribute(handle, (int)name, value, &error)
               ? gp_cudart_fail_with(error)
               : code;
}

cudaError_t wrap_cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute name,
                                      int value) {
    const cudaError_t code = real_cudaFuncSetAttribute(function, name, value);
    return code ? code : set_in_every_generation(function, name, value);
}

cudaError_t wrap_cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference) {
    const int shared_percent[] = {[cudaFuncCachePreferNone] = cudaSharedmemCarveoutDefault,
                                  [cudaFuncCachePreferShared] = cudaSharedmemCarveoutMaxShared,
                                  [cudaFuncCachePreferL1] = cudaSharedmemCarveoutMaxL1,
                                  [cudaFuncCachePreferEqual] = cudaSharedmemCarveoutMaxShared / 2};
    const cudaError_t code = real_cudaFuncSetCacheConfig(function, preference);
    return code || (unsigned)preference > cudaFuncCachePreferEqual
               ? code
               : set_in_every_generation(function, cudaFuncAttributePreferredSharedMemoryCarveout,
                                         shared_percent[preference]);
}

cudaError_t wrap_cudaKernelSetAttributeForDevice(cudaKernel_t kernel, enum cudaFuncAttribute name,
                                                 int value, int ordinal) {
    int current = 0;
    cudaError_t code = real_cudaKernelSetAttributeForDevice(kernel, name, value, ordinal);
    if (code || !gp_cudart_find_kernel(kernel))
        return code;
    code = cudaGetDevice(&current);
    if (code || current == ordinal)
        return code ? code : set_in_every_generation(kernel, name, value);
    code = cudaSetDevice(ordinal);
    if (!code)
        code = set_in_every_generation(kernel, name, value);
    cudaSetDevice(current);
    return code;
}

cudaError_t wrap_cudaGetKernel(cudaKernel_t *handle, const void *function) {
    const cudaError_t code = real_cudaGetKernel(handle, function);
    const gp_cudart_kernel *kernel = gp_cudart_find_kernel(function);
    if (!code && kernel) {
        gp_cudart_start_device(); // the driver can launch it now, without our knowing
        gp_cudart_add_alias(*handle, kernel, NULL);
    }
    return code;
}

typedef struct function_request {
    plugin_kernel *handle;
    cudaFunction_t *result;
} function_request;

static bool keep_function(plugin_work *work, void *data) {
    const function_request *request = data;
    cudaFunction_t function = plugin_work_function(work, request->handle);
    if (function && plugin_work_retain(work, NULL))
        *request->result = function;
    return false;
}

// The result is for the driver, which would go on using it, so its generation stays loaded.
cudaError_t wrap_cudaGetFuncBySymbol(cudaFunction_t *result, const void *function) {
    function_request request = {NULL, result};
    cudaError_t code = real_cudaGetFuncBySymbol(result, function);
    if (!code)
        code = find_handle(function, &request.handle);
    if (code || !request.handle)
        return code;
    const gp_cudart_device *device = gp_cudart_running_device();
    code = gp_cudart_submit(device, PLUGIN_NO_STREAM, keep_function, &request);
    if (!code)
        gp_cudart_add_alias(*result, gp_cudart_find_kernel(function), device);
    return code;
}
