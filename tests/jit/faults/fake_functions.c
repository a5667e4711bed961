// The driver's functions that loads, launches and values need. Any other counts as misuse.
#include "fake_books.h"

#include <cudaTypedefs.h>
#include <string.h>

#define BEGIN_RELEASE(needs)                                                                       \
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);                               \
    const CUresult due = fake_call(__func__, FAKE_NEEDS_##needs)

#define BEGIN(needs)                                                                               \
    BEGIN_RELEASE(needs);                                                                          \
    if (due)                                                                                       \
    return due

// The body of a function that only has to do this.
#define SUCCEED(needs, effect)                                                                     \
    BEGIN(needs);                                                                                  \
    effect;                                                                                        \
    return CUDA_SUCCESS

#define RELEASE(needs, effect)                                                                     \
    BEGIN_RELEASE(needs);                                                                          \
    effect;                                                                                        \
    return due

#define WAIT_FOR_KERNELS() fake_wait_for_all(__func__)

static CUresult Init(G_GNUC_UNUSED unsigned flags) {
    BEGIN(NOTHING);
    return fake.gpus ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

static CUresult GetErrorName(CUresult result, const char **name) {
    *name = result == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "INJECTED";
    return CUDA_SUCCESS;
}

static CUresult GetErrorString(G_GNUC_UNUSED CUresult result, const char **text) {
    *text = "an error of the fake driver";
    return CUDA_SUCCESS;
}

static CUresult DeviceGet(CUdevice *device, int ordinal) {
    SUCCEED(NOTHING, *device = ordinal);
}

static CUresult DeviceGetCount(int *count) {
    SUCCEED(NOTHING, *count = fake.gpus);
}

static CUresult DeviceGetName(char *name, int size, G_GNUC_UNUSED CUdevice device) {
    SUCCEED(NOTHING, g_strlcpy(name, "Fake GPU", (size_t)size));
}

static CUresult DeviceGetAttribute(int *value, CUdevice_attribute attribute,
                                   G_GNUC_UNUSED CUdevice device) {
    BEGIN(NOTHING);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        *value = fake.architecture / 10;
        break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        *value = fake.architecture % 10;
        break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        *value = 0;
        break;
    default:
        *value = 9;
    }
    return CUDA_SUCCESS;
}

static CUresult DevicePrimaryCtxRetain(CUcontext *context, G_GNUC_UNUSED CUdevice device) {
    BEGIN(NOTHING);
    fake_make(FAKE_CONTEXT, 0);
    if (!fake_primary.id)
        fake_primary.id = fake_new_id();
    *context = (CUcontext)&fake_primary;
    return CUDA_SUCCESS;
}

static CUresult DevicePrimaryCtxRelease(G_GNUC_UNUSED CUdevice device) {
    RELEASE(NOTHING, fake_release(fake_find_live(FAKE_CONTEXT), FAKE_CONTEXT));
}

static CUresult CtxGetCurrent(CUcontext *context) {
    SUCCEED(NOTHING, *context = fake_current_context());
}

static const fake_context *use_context(CUcontext handle) {
    if (handle == (CUcontext)&fake_own && !fake_own.id)
        fake_complain("the handle of a destroyed context was used");
    return (const fake_context *)handle;
}

static CUresult CtxGetId(CUcontext context, unsigned long long *id) {
    BEGIN(NOTHING);
    *id = use_context(context)->id;
    return *id ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

static CUresult CtxPushCurrent(CUcontext context) {
    g_assert_cmpuint(fake_this_thread.depth, <, G_N_ELEMENTS(fake_this_thread.contexts));
    SUCCEED(NOTHING,
            fake_this_thread.contexts[fake_this_thread.depth++] = (CUcontext)use_context(context));
}

static CUresult CtxPopCurrent(CUcontext *context) {
    g_assert_cmpuint(fake_this_thread.depth, >, 0);
    RELEASE(CONTEXT, *context = fake_this_thread.contexts[--fake_this_thread.depth]);
}

static CUresult CtxGetDevice(CUdevice *device) {
    BEGIN(NOTHING);
    *device = 0;
    return fake_current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult CtxGetLimit(size_t *value, G_GNUC_UNUSED CUlimit limit) {
    SUCCEED(CONTEXT, *value = fake.stack_limit);
}

static CUresult CtxSetLimit(G_GNUC_UNUSED CUlimit limit, size_t value) {
    BEGIN(RELAXED);
    WAIT_FOR_KERNELS();
    if (value <= fake.stack_limit)
        fake_complain("the stack limit was set to %zu from %zu", value, fake.stack_limit);
    fake.stack_limit = value;
    return CUDA_SUCCESS;
}

static CUresult ThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    BEGIN_RELEASE(NOTHING);
    const CUstreamCaptureMode old = fake_this_thread.mode;
    if (!due || old == CU_STREAM_CAPTURE_MODE_RELAXED) {
        fake_this_thread.mode = *mode;
        *mode = old;
    }
    return due;
}

// Like the real driver, it is not told the image's size. A cubin ends with its tables of headers.
static CUresult ModuleLoadData(CUmodule *module, const void *image) {
    BEGIN(RELAXED);
    WAIT_FOR_KERNELS();
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    fake_object *made =
        fake_make(FAKE_MODULE, MAX(header.e_shoff + (size_t)header.e_shnum * header.e_shentsize,
                                   header.e_phoff + (size_t)header.e_phnum * header.e_phentsize));
    memcpy(made->bytes, image, made->size);
    *module = (CUmodule)made;
    return CUDA_SUCCESS;
}

static CUresult ModuleUnload(CUmodule module) {
    RELEASE(RELAXED, WAIT_FOR_KERNELS(); fake_release(module, FAKE_MODULE));
}

// NULL unless the image really defines the name. A variable starts as zeros.
static fake_object *symbol_of(CUmodule handle, const char *name) {
    fake_object *module = fake_use(handle, FAKE_MODULE);
    fake_object *found = module ? fake_find_symbol(module, name) : NULL;
    if (!module || found)
        return found;
    Elf64_Sym symbol;
    if (!fake_read_symbol(module, name, &symbol) || !symbol.st_shndx)
        return NULL;
    found = fake_make(FAKE_SYMBOL, symbol.st_size);
    found->module = module;
    found->name = g_strdup(name);
    return found;
}

static CUresult ModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module,
                                const char *name) {
    BEGIN(CONTEXT);
    const fake_object *symbol = symbol_of(module, name);
    if (!symbol)
        return CUDA_ERROR_NOT_FOUND;
    *address = (CUdeviceptr)symbol->bytes;
    if (size)
        *size = symbol->size;
    return CUDA_SUCCESS;
}

static CUresult ModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    BEGIN(RELAXED);
    if (!fake_find_symbol((fake_object *)module, name))
        WAIT_FOR_KERNELS(); // to load it
    *function = (CUfunction)symbol_of(module, name);
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static CUresult FuncSetAttribute(CUfunction function, G_GNUC_UNUSED CUfunction_attribute attribute,
                                 G_GNUC_UNUSED int value) {
    SUCCEED(CONTEXT, fake_use(function, FAKE_SYMBOL));
}

static CUresult FuncGetAttribute(int *value, G_GNUC_UNUSED CUfunction_attribute attribute,
                                 CUfunction function) {
    SUCCEED(CONTEXT, fake_use(function, FAKE_SYMBOL); *value = 0);
}

// Every argument is as large as a pointer.
static CUresult FuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
    SUCCEED(CONTEXT, fake_use(function, FAKE_SYMBOL); *size = sizeof(void *);
            *offset = index * *size);
}

// NULL for the default stream.
static fake_object *use_stream(CUstream stream) {
    return stream ? fake_use(stream, FAKE_STREAM) : NULL;
}

static CUresult LaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                               G_GNUC_UNUSED void **extra) {
    BEGIN(CONTEXT);
    fake_object *stream = use_stream(config->hStream);
    fake_object *kernel = fake_use(function, FAKE_SYMBOL);
    fake_latest_module = kernel ? (CUmodule)kernel->module : NULL;
    if (kernel && g_str_equal(kernel->name, "gpuplug_move_words"))
        fake_move_words(arguments);
    if (kernel)
        fake_launch(kernel, stream);
    return CUDA_SUCCESS;
}

static CUresult MemAlloc(CUdeviceptr *address, size_t size) {
    SUCCEED(RELAXED, WAIT_FOR_KERNELS();
            *address = (CUdeviceptr)fake_make(FAKE_MEMORY, size)->bytes);
}

static CUresult MemAllocManaged(CUdeviceptr *address, size_t size, G_GNUC_UNUSED unsigned flags) {
    return MemAlloc(address, size);
}

static CUresult MemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    BEGIN(RELAXED);
    use_stream(stream);
    if (!fake_touch((void *)to, size))
        fake_complain("cuMemsetD8Async was given host memory");
    if (!*fake_misuse())
        memset((void *)to, value, size);
    return CUDA_SUCCESS;
}

static CUresult MemFree(CUdeviceptr address) {
    RELEASE(RELAXED, WAIT_FOR_KERNELS(); fake_release(fake_touch((void *)address, 0), FAKE_MEMORY));
}

static CUresult MemHostAlloc(void **address, size_t size, G_GNUC_UNUSED unsigned flags) {
    SUCCEED(RELAXED, WAIT_FOR_KERNELS(); *address = fake_make_mapped(size)->bytes);
}

static CUresult MemFreeHost(void *address) {
    RELEASE(RELAXED, WAIT_FOR_KERNELS(); fake_release(fake_touch(address, 0), FAKE_MEMORY));
}

static CUresult PointerGetAttribute(void *value, CUpointer_attribute attribute,
                                    CUdeviceptr address) {
    BEGIN(NOTHING);
    const fake_object *memory = fake_find_memory((void *)address);
    if (!memory || attribute != CU_POINTER_ATTRIBUTE_BUFFER_ID)
        return CUDA_ERROR_INVALID_VALUE;
    *(unsigned long long *)value = memory->id;
    return CUDA_SUCCESS;
}

static void copy(void *to, const void *from, size_t size, CUstream stream) {
    use_stream(stream);
    fake_touch(to, size);
    fake_touch(from, size);
    if (!*fake_misuse())
        memcpy(to, from, size);
}

static CUresult MemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    SUCCEED(RELAXED, copy((void *)to, (void *)from, size, stream));
}

static CUresult StreamWriteValue32(CUstream stream, CUdeviceptr to, cuuint32_t value,
                                   G_GNUC_UNUSED unsigned flags) {
    if (fake.no_stream_writes)
        return CUDA_ERROR_NOT_SUPPORTED;
    SUCCEED(CONTEXT, copy((void *)to, &value, sizeof value, stream));
}

static CUresult StreamCreate(CUstream *stream, G_GNUC_UNUSED unsigned flags) {
    SUCCEED(CONTEXT, *stream = (CUstream)fake_make(FAKE_STREAM, 0));
}

static CUresult StreamDestroy(CUstream stream) {
    RELEASE(CONTEXT, fake_release(stream, FAKE_STREAM));
}

static CUresult StreamGetId(CUstream stream, unsigned long long *id) {
    SUCCEED(CONTEXT, *id = (guintptr)stream);
}

static CUresult StreamIsCapturing(G_GNUC_UNUSED CUstream stream, CUstreamCaptureStatus *status) {
    SUCCEED(CONTEXT, *status = CU_STREAM_CAPTURE_STATUS_NONE);
}

static CUresult StreamSynchronize(CUstream stream) {
    SUCCEED(RELAXED, fake_wait_for(use_stream(stream), __func__));
}

static CUresult StreamWaitEvent(CUstream stream, CUevent event, G_GNUC_UNUSED unsigned flags) {
    BEGIN(CONTEXT);
    fake_object *waiting = use_stream(stream);
    const fake_object *awaited = fake_use(event, FAKE_EVENT);
    if (!waiting)
        fake_wait_for(awaited, "the default stream");
    else if (awaited && awaited->behind && awaited->behind->live)
        waiting->behind = awaited->behind;
    return CUDA_SUCCESS;
}

static CUresult EventCreate(CUevent *event, G_GNUC_UNUSED unsigned flags) {
    SUCCEED(CONTEXT, *event = (CUevent)fake_make(FAKE_EVENT, 0));
}

static CUresult EventDestroy(CUevent event) {
    RELEASE(CONTEXT, fake_release(event, FAKE_EVENT));
}

static CUresult EventRecord(CUevent handle, CUstream stream) {
    BEGIN(CONTEXT);
    const fake_object *recorded_in = use_stream(stream);
    fake_object *event = fake_use(handle, FAKE_EVENT);
    if (event) {
        event->recorded = true;
        event->behind = recorded_in ? recorded_in->behind : NULL;
    }
    return CUDA_SUCCESS;
}

static CUresult EventQuery(CUevent handle) {
    BEGIN(RELAXED);
    const fake_object *event = fake_use(handle, FAKE_EVENT);
    return event && event->recorded && (fake.busy || (event->behind && event->behind->live))
               ? CUDA_ERROR_NOT_READY
               : CUDA_SUCCESS;
}

static CUresult EventSynchronize(CUevent event) {
    SUCCEED(RELAXED, fake_wait_for(fake_use(event, FAKE_EVENT), __func__));
}

static CUresult GraphClone(CUgraph *clone, CUgraph graph) {
    SUCCEED(RELAXED, fake_use(graph, FAKE_GRAPH); *clone = (CUgraph)fake_make(FAKE_GRAPH, 0));
}

static CUresult GraphGetNodes(CUgraph graph, G_GNUC_UNUSED CUgraphNode *nodes, size_t *count) {
    SUCCEED(CONTEXT, fake_use(graph, FAKE_GRAPH); *count = 0);
}

static CUresult GraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph,
                                          G_GNUC_UNUSED unsigned long long flags) {
    BEGIN(RELAXED);
    WAIT_FOR_KERNELS();
    fake_use(graph, FAKE_GRAPH);
    *exec = (CUgraphExec)fake_make(FAKE_GRAPH, 0);
    return CUDA_SUCCESS;
}

static CUresult GraphLaunch(CUgraphExec exec, CUstream stream) {
    BEGIN(CONTEXT);
    use_stream(stream);
    fake_object *graph = fake_use(exec, FAKE_GRAPH);
    if (graph && !graph->launched) {
        WAIT_FOR_KERNELS(); // to upload it
        graph->launched = true;
    }
    return CUDA_SUCCESS;
}

static CUresult GraphExecDestroy(CUgraphExec exec) {
    RELEASE(RELAXED, WAIT_FOR_KERNELS(); fake_release(exec, FAKE_GRAPH));
}

static CUresult GraphDestroy(CUgraph graph) {
    RELEASE(RELAXED, fake_release(graph, FAKE_GRAPH));
}

static CUresult unexpected(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    fake_complain("a call that fake_functions.c does not have");
    return CUDA_ERROR_NOT_SUPPORTED;
}

// The conditional holds each function to the toolkit's type for that version.
#define ROW(name, version)                                                                         \
    { "cu" #name, version, (void (*)(void))(1 ? (name) : (PFN_cu##name##_v##version)0) }
static const struct {
    const char *name;
    int version;
    void (*function)(void);
} functions[] = {
    ROW(Init, 2000),
    ROW(GetErrorName, 6000),
    ROW(GetErrorString, 6000),
    ROW(DeviceGet, 2000),
    ROW(DeviceGetCount, 2000),
    ROW(DeviceGetName, 2000),
    ROW(DeviceGetAttribute, 2000),
    ROW(DevicePrimaryCtxRetain, 7000),
    ROW(DevicePrimaryCtxRelease, 11000),
    ROW(CtxGetCurrent, 4000),
    ROW(CtxPushCurrent, 4000),
    ROW(CtxPopCurrent, 4000),
    ROW(CtxGetDevice, 2000),
    ROW(CtxGetId, 12000),
    ROW(CtxGetLimit, 3010),
    ROW(CtxSetLimit, 3010),
    ROW(ThreadExchangeStreamCaptureMode, 10010),
    ROW(ModuleLoadData, 2000),
    ROW(ModuleUnload, 2000),
    ROW(ModuleGetGlobal, 3020),
    ROW(ModuleGetFunction, 2000),
    ROW(FuncSetAttribute, 9000),
    ROW(FuncGetAttribute, 2020),
    ROW(FuncGetParamInfo, 12040),
    ROW(LaunchKernelEx, 11060),
    ROW(MemAlloc, 3020),
    ROW(MemAllocManaged, 6000),
    ROW(MemsetD8Async, 3020),
    ROW(MemFree, 3020),
    ROW(MemHostAlloc, 2020),
    ROW(MemFreeHost, 2000),
    ROW(PointerGetAttribute, 4000),
    ROW(MemcpyAsync, 4000),
    ROW(StreamWriteValue32, 11070),
    ROW(StreamCreate, 2000),
    ROW(StreamDestroy, 4000),
    ROW(StreamGetId, 12000),
    ROW(StreamIsCapturing, 10000),
    ROW(StreamSynchronize, 2000),
    ROW(StreamWaitEvent, 3020),
    ROW(EventCreate, 2000),
    ROW(EventDestroy, 4000),
    ROW(EventRecord, 2000),
    ROW(EventQuery, 2000),
    ROW(EventSynchronize, 2000),
    ROW(GraphClone, 10000),
    ROW(GraphGetNodes, 10000),
    ROW(GraphInstantiateWithFlags, 11040),
    ROW(GraphLaunch, 10000),
    ROW(GraphExecDestroy, 10000),
    ROW(GraphDestroy, 10000),
};

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = fake.version;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion,
                             G_GNUC_UNUSED cuuint64_t flags,
                             CUdriverProcAddressQueryResult *symbolStatus) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    if (g_str_equal(symbol, "cuCtxSynchronize"))
        fake_complain("cuCtxSynchronize was looked up");
    *pfn = (void *)unexpected;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(symbol, functions[i].name) && cudaVersion == functions[i].version)
            *pfn = (void *)functions[i].function;
    if (symbolStatus)
        *symbolStatus = CU_GET_PROC_ADDRESS_SUCCESS;
    return CUDA_SUCCESS;
}
