#include "device/gpu/driver.h"

#include "base/error.h"
#include "toolchain/toolkit.h"

#include <dlfcn.h>
#include <link.h>

enum { OLDEST_DRIVER = GP_OLDEST_TOOLKIT, CUDA_13 = 13000 };

static const struct {
    const char *name;
    int version;
    size_t offset;
} functions[] = {
#define GP_DRIVER_ROW(name, version) {"cu" #name, version, offsetof(gp_driver, name)},
    GP_DRIVER_FUNCTIONS(GP_DRIVER_ROW)
#undef GP_DRIVER_ROW
};

static gboolean refuse_stub(void *library, GError **error) {
    const struct link_map *loaded = NULL;
    return gp_fail(error, PLUGIN_ERROR_NO_DEVICE,
                   "%s is the CUDA toolkit's stub, which is only for linking, and not the NVIDIA "
                   "driver; take its directory out of LD_LIBRARY_PATH and the program's run path, "
                   "and install driver 575 or newer if there is none",
                   dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name
                                                                  : "libcuda.so.1");
}

gboolean gp_driver_open(gp_driver *driver, GError **error) {
    *driver = (gp_driver){0};
    // It is never closed: the driver has threads and exit handlers of its own.
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return gp_fail(error, PLUGIN_ERROR_NO_DEVICE,
                       "there is no NVIDIA driver (libcuda.so.1); install driver 575 or newer");
    PFN_cuDriverGetVersion_v2020 get_version = NULL;
    PFN_cuGetProcAddress_v12000 get_function = NULL;
    *(void **)&get_version = dlsym(library, "cuDriverGetVersion");
    *(void **)&get_function = dlsym(library, "cuGetProcAddress_v2");
    if (get_version && get_version(&driver->version) == CUDA_ERROR_STUB_LIBRARY)
        return refuse_stub(library, error);
    gboolean complete = get_function && driver->version >= OLDEST_DRIVER;
    for (size_t i = 0; complete && i < G_N_ELEMENTS(functions); i++) {
        void **field = (void **)((char *)driver + functions[i].offset);
        complete = get_function(functions[i].name, field, functions[i].version,
                                CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL) == CUDA_SUCCESS &&
                   *field;
    }
    if (!complete)
        return gp_fail(
            error, PLUGIN_ERROR_NO_DEVICE,
            "the NVIDIA driver is too old: it runs CUDA %d.%d, and gpuplug needs CUDA 12.9; "
            "install driver 575 or newer",
            driver->version / 1000, driver->version % 1000 / 10);
    g_autoptr(GVariant) toolkit =
        driver->version < CUDA_13 ? gp_find_toolkit(driver->version, NULL) : NULL;
    if (driver->version < CUDA_13 && !toolkit)
        return gp_fail(error, PLUGIN_ERROR_NO_DEVICE,
                       "the NVIDIA driver runs CUDA 12.9, and there is no toolkit of that version; "
                       "set CUDA_HOME to one, or install driver 580 or newer");
    CUresult result = driver->Init(0);
    if (result == CUDA_SUCCESS)
        result = driver->DeviceGetCount(&driver->gpus);
    if (result != CUDA_SUCCESS || !driver->gpus) {
        g_autofree char *why = gp_driver_describe(driver, result ? result : CUDA_ERROR_NO_DEVICE);
        return gp_fail(error, PLUGIN_ERROR_NO_DEVICE,
                       "the NVIDIA driver has no GPU to offer: %s; check nvidia-smi and "
                       "CUDA_VISIBLE_DEVICES",
                       why);
    }
    return TRUE;
}

char *gp_driver_describe(const gp_driver *driver, CUresult result) {
    const char *text = NULL;
    const char *name = NULL;
    driver->GetErrorString(result, &text);
    driver->GetErrorName(result, &name);
    return text && name ? g_strdup_printf("%s (%s)", text, name)
                        : g_strdup_printf("error %d", (int)result);
}

CUresult gp_driver_identify(const gp_driver *driver, CUdevice device, char **name,
                            char **architecture) {
    char text[256] = "";
    int major = 0;
    int minor = 0;
    CUresult result = driver->DeviceGetName(text, sizeof text, device);
    if (result == CUDA_SUCCESS)
        result = driver->DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                            device);
    if (result == CUDA_SUCCESS)
        result = driver->DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                            device);
    *name = g_strdup(text);
    *architecture = g_strdup_printf("sm_%d%d", major, minor);
    return result;
}
