#include "cudart/devices.h"

#include "cudart/environment.h"
#include "cudart/errors.h"
#include "cudart/memory.h"

#include <dlfcn.h>
#include <gpuplug/cudart.h>
#include <pthread.h>
#include <string.h>

GP_WRAPPED(cudaGetFuncBySymbol);
GP_WRAPPED(cudaGetLastError);

// Held while a device starts or ends. The list is read without it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gp_cudart_device *_Atomic devices;
static _Thread_local bool starting;
static _Thread_local const gp_cudart_device *notifying; // whose event callback this thread is in

static gp_cudart_device *find(unsigned long long id) {
    gp_cudart_device *device = devices;
    while (device && (device->id != id || device->ended))
        device = device->next;
    return device;
}

static bool identify_context(unsigned long long *id) {
    const gp_cudart_driver *cu = gp_cudart_cu();
    return cu && cu->CtxGetId(NULL, id) == CUDA_SUCCESS;
}

// As any call of the CUDA runtime would, for a thread that has no context yet.
static bool make_context(unsigned long long *id) {
    int ordinal = 0;
    return identify_context(id) || (cudaGetDevice(&ordinal) == cudaSuccess &&
                                    cudaSetDevice(ordinal) == cudaSuccess && identify_context(id));
}

gp_cudart_device *gp_cudart_running_device(void) {
    unsigned long long id = 0;
    gp_cudart_device *device = devices && identify_context(&id) ? find(id) : NULL;
    return device && device->runtime ? device : NULL;
}

plugin_runtime *gp_cudart_runtime_of_context(void) {
    CUcontext context = NULL;
    if (devices)
        gp_cudart_cu()->CtxGetCurrent(&context);
    const gp_cudart_device *device = devices;
    while (device && (device->ended || device->context != context))
        device = device->next;
    return device ? device->runtime : NULL;
}

gp_cudart_device *gp_cudart_device_of(CUmodule module) {
    gp_cudart_device *device = devices;
    while (device && (device->ended || !device->runtime ||
                      (device->module != module && !plugin_has_module(device->runtime, module))))
        device = device->next;
    return device;
}

// The runtime is not freed, so that the program's destructors can still use it.
static void stop(gp_cudart_device *device) {
    plugin_runtime_stop(device->runtime);
    plugin_control_close(device->control);
    device->control = NULL;
}

// Kernels can still be launched afterwards. A child of fork() may find the lock taken for good. If
// an event callback has called exit(), that runtime's threads may be waiting for it to return.
static void stop_all(void) {
    for (gp_cudart_device *device = devices; device; device = device->next) {
        if (!device->ended && device != notifying)
            stop(device);
    }
}

static void end(gp_cudart_device *device) {
    device->ended = true;
    gp_cudart_drop_aliases(device);
    stop(device);
}

// The threads that stop() waits for may be in an event callback that needs the device, or the lock.
void gp_cudart_end_device(gp_cudart_device *device) {
    stop(device);
    pthread_mutex_lock(&lock);
    end(device);
    pthread_mutex_unlock(&lock);
}

// A context at the address of an earlier one shows that the earlier one has gone.
static void forget_earlier(CUcontext context) {
    for (gp_cudart_device *device = devices; device; device = device->next) {
        if (device->context != context || !device->handles)
            continue;
        end(device);
        plugin_runtime_destroy(device->runtime);
        device->runtime = NULL;
        free(device->handles);
        device->handles = NULL;
    }
}

static void pass_on_event(const plugin_event *event, void *data) {
    const gp_cudart_device *device = data;
    gp_cudart_log_event(event);
    const gp_cudart_device *outer = notifying;
    notifying = device;
    if (device->on_event)
        device->on_event(event, device->user);
    notifying = outer;
}

// The linker may have dropped some of the kernels.
static CUmodule find_module(const gp_cudart_program *program) {
    CUmodule module = NULL;
    for (size_t i = 0; !module && i < program->count; i++) {
        cudaFunction_t function = NULL;
        if (real_cudaGetFuncBySymbol(&function, program->kernels[i].host) == cudaSuccess)
            gp_cudart_cu()->FuncGetModule(&module, function);
        else
            real_cudaGetLastError();
    }
    return module;
}

static plugin_status load_program(gp_cudart_device *device, plugin_error **error) {
    const gp_cudart_program *program = gp_cudart_own_program();
    Dl_info file = {.dli_fname = "program"};
    dladdr(program, &file);
    device->module = find_module(program);
    if (!device->module)
        return plugin_fail(PLUGIN_ERROR_SOURCE,
                           "the program has no code that this GPU can run; build it with nvcc "
                           "-arch=sm_NN, for the architecture that `gpuplug info` shows",
                           error);
    const plugin_program_options options = {sizeof options, program->fatbins, device->module};
    plugin_transaction *transaction = plugin_transaction_new(device->runtime);
    const plugin_status status =
        plugin_transaction_load_program(transaction, file.dli_fname, &options, error);
    if (status == PLUGIN_OK)
        return plugin_transaction_commit(transaction, error);
    plugin_transaction_drop(transaction);
    return status;
}

static plugin_runtime_options read_options(const plugin_runtime_options *given) {
    plugin_runtime_options options = {.size = sizeof options};
    if (given)
        memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
    options.size = sizeof options;
    return options;
}

// Plugins may use the program's code, so what there is to restore or watch is left for afterwards.
static plugin_status create(gp_cudart_device *device, const plugin_runtime_options *given,
                            int ordinal, plugin_error **error) {
    plugin_runtime_options options = read_options(given);
    device->on_event = options.on_event;
    device->user = options.user;
    options.device = PLUGIN_DEVICE_GPU;
    options.ordinal = 0;
    options.context = device->context;
    options.manifest = NULL;
    options.directories = NULL;
    const char *state = options.state_directory;
    options.state_directory = NULL;
    options.on_event = pass_on_event;
    options.user = device;
    plugin_status status = plugin_runtime_create(&options, &device->runtime, error);
    if (status == PLUGIN_OK)
        status = plugin_auto_inline(device->runtime, gp_cudart_wants_inlining(), error);
    if (status == PLUGIN_OK)
        status = load_program(device, error);
    if (status == PLUGIN_OK)
        status = gp_cudart_restore_state(device->runtime, state, ordinal, error);
    if (status != PLUGIN_OK) {
        plugin_runtime_destroy(device->runtime);
        device->runtime = NULL;
    }
    return status;
}

static void register_exit(void) {
    (void)atexit(stop_all); // after the CUDA runtime's own, so it runs before that
}

// Under the lock. A device that cannot start is listed too, with the reason.
static gp_cudart_device *start(unsigned long long id, const plugin_runtime_options *options) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    gp_cudart_device *device = gp_cudart_allocate(1, sizeof *device);
    gp_cudart_handle *handles = gp_cudart_allocate(gp_cudart_own_program()->count, sizeof *handles);
    *device = (gp_cudart_device){.id = id, .handles = handles, .next = devices};
    int ordinal = 0;
    cudaGetDevice(&ordinal);
    gp_cudart_cu()->CtxGetCurrent(&device->context);

    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed; // a capture may be under way
    cudaThreadExchangeStreamCaptureMode(&mode);
    starting = true;
    forget_earlier(device->context);
    if (create(device, options, ordinal, &device->failure) == PLUGIN_OK)
        device->control = gp_cudart_follow_environment(device->runtime, ordinal);
    else
        gp_cudart_log_error(plugin_error_message(device->failure));
    starting = false;
    cudaThreadExchangeStreamCaptureMode(&mode);
    pthread_once(&once, register_exit);
    devices = device;
    return device;
}

static const char no_program[] = "the program has no kernel that can take plugins; compile and "
                                 "link it with nvcc -rdc=true";

static void log_no_program(void) {
    gp_cudart_log_error(no_program);
}

gp_cudart_device *gp_cudart_start_device(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!gp_cudart_own_program()) {
        pthread_once(&once, log_no_program);
        return NULL;
    }
    unsigned long long id = 0;
    if (!make_context(&id))
        return NULL;
    gp_cudart_device *device = find(id);
    if (!device && !starting) {
        pthread_mutex_lock(&lock);
        device = find(id);
        device = device ? device : start(id, NULL);
        pthread_mutex_unlock(&lock);
    }
    return device && device->runtime ? device : NULL;
}

static plugin_status watch_all(plugin_runtime *runtime, const plugin_runtime_options *options,
                               plugin_error **error) {
    plugin_status status =
        options->manifest ? plugin_watch(runtime, options->manifest, NULL, error) : PLUGIN_OK;
    for (const char *const *each = options->directories; each && *each && !status; each++)
        status = plugin_watch(runtime, *each, NULL, error);
    return status;
}

plugin_status plugin_program_runtime(const plugin_runtime_options *options,
                                     plugin_runtime **runtime, plugin_error **error) {
    if (!runtime || (options && !options->size) || starting)
        return plugin_fail(PLUGIN_ERROR_ARGUMENT,
                           starting ? "plugin_program_runtime: the runtime is still starting"
                                    : "plugin_program_runtime: `runtime` is NULL, or the options "
                                      "have no `size`",
                           error);
    *runtime = notifying && !options ? notifying->runtime : NULL;
    if (*runtime)
        return PLUGIN_OK;
    if (!gp_cudart_own_program())
        return plugin_fail(PLUGIN_ERROR_SOURCE, no_program, error);
    if (!gp_cudart_cu())
        return plugin_fail(PLUGIN_ERROR_NO_DEVICE, gp_cudart_driver_problem(), error);
    unsigned long long id = 0;
    if (!make_context(&id))
        return plugin_fail(PLUGIN_ERROR_NO_DEVICE, cudaGetErrorString(real_cudaGetLastError()),
                           error);
    pthread_mutex_lock(&lock);
    const gp_cudart_device *known = find(id);
    const gp_cudart_device *device = known ? known : start(id, options);
    pthread_mutex_unlock(&lock);
    if (device->failure)
        return plugin_fail(plugin_error_status(device->failure),
                           plugin_error_message(device->failure), error);
    if (known && options)
        return plugin_fail(PLUGIN_ERROR_CONFLICT,
                           "this device's runtime has started already, so it takes no options; "
                           "give them before the first launch or symbol call",
                           error);
    const plugin_runtime_options own = read_options(options);
    const plugin_status status = watch_all(device->runtime, &own, error);
    *runtime = status == PLUGIN_OK ? device->runtime : NULL;
    return status;
}

cudaError_t gp_cudart_kernel_on(gp_cudart_device *device, const gp_cudart_kernel *kernel,
                                plugin_kernel **handle) {
    gp_cudart_handle *entry = gp_cudart_handle_of(device, kernel);
    if (!entry->known) {
        plugin_error *error = NULL;
        if (plugin_program_kernel(device->runtime, kernel->symbol, handle, &error) != PLUGIN_OK)
            return gp_cudart_fail_with(error);
        entry->kernel = *handle;
        entry->known = true;
    }
    *handle = entry->kernel;
    return cudaSuccess;
}
