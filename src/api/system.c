// What the machine offers, and the disk cache.
#include "base/descriptor.h"
#include "base/error.h"
#include "base/snapshot.h"
#include "device/gpu/driver.h"
#include "process/process.h"
#include "toolchain/cache.h"
#include "toolchain/pool.h"
#include "toolchain/twin/build.h"

#include <gpuplug/system.h>

const char *plugin_version(void) {
    return GP_VERSION;
}

static const char *problem_of(void *snapshot, const GError *error) {
    return gp_snapshot_text(snapshot, error ? error->message : NULL);
}

static void inspect_driver(plugin_system *system) {
    g_autoptr(GError) problem = NULL;
    GP_RESERVE_STANDARD_DESCRIPTORS();
    gp_driver driver;
    gp_driver_open(&driver, &problem);
    GArray *gpus = gp_snapshot_pairs_new();
    for (int ordinal = 0; !problem && ordinal < driver.gpus; ordinal++) {
        CUdevice device = 0;
        g_autofree char *name = NULL;
        g_autofree char *architecture = NULL;
        driver.DeviceGet(&device, ordinal);
        gp_driver_identify(&driver, device, &name, &architecture);
        gp_snapshot_add_pair(system, gpus, name, architecture);
    }
    system->driver_problem = problem_of(system, problem);
    system->driver_version = (unsigned)driver.version;
    system->gpus = gp_snapshot_pairs(system, gpus);
}

static void inspect_toolkit(plugin_system *system) {
    g_autoptr(GError) problem = NULL;
    g_autoptr(gp_pool) pool =
        gp_pool_new(1, system->driver_problem ? 0 : (int)system->driver_version, &problem);
    system->toolkit_problem = problem_of(system, problem);
    system->worker_path = gp_snapshot_own(system, gp_process_locate(GP_WORKER_NAME, NULL));
    if (pool) {
        GVariant *toolkit = gp_pool_toolkit(pool);
        g_autofree const char **includes = gp_get_texts(toolkit, "include");
        system->toolkit_version = (unsigned)gp_get_number(toolkit, "version");
        system->toolkit_path = gp_snapshot_text(system, includes[0]);
        system->nvcc_path = gp_snapshot_text(system, gp_get_text(toolkit, "nvcc"));
    }
}

plugin_system *plugin_system_inspect(void) {
    plugin_system *system = gp_snapshot_new(sizeof *system);
    inspect_driver(system);
    inspect_toolkit(system);
    g_autoptr(GError) problem = NULL;
    system->host_compiler = gp_snapshot_own(system, gp_host_compiler(&problem));
    system->host_compiler_problem = problem_of(system, problem);
    return system;
}

void plugin_system_free(plugin_system *system) {
    gp_snapshot_free(system);
}

plugin_cache_info *plugin_cache_inspect(const char *directory) {
    plugin_cache_info *info = gp_snapshot_new(sizeof *info);
    g_autoptr(GError) problem = NULL;
    info->directory = gp_snapshot_own(info, gp_cache_directory(directory));
    if (!*info->directory)
        gp_fail(&problem, PLUGIN_ERROR_UNSUPPORTED, "the cache is turned off");
    else if (gp_cache_sweep(info->directory, G_MAXSIZE, &info->entries, &info->bytes, &problem))
        gp_cache_trusted(info->directory, &problem);
    info->problem = problem_of(info, problem);
    return info;
}

void plugin_cache_info_free(plugin_cache_info *info) {
    gp_snapshot_free(info);
}

plugin_status plugin_cache_clear(const char *directory, plugin_error **error) {
    g_autofree char *chosen = gp_cache_directory(directory);
    GError *failure = NULL;
    size_t entries = 0;
    size_t bytes = 0;
    gp_cache_sweep(chosen, 0, &entries, &bytes, &failure);
    return gp_finish(failure, error);
}
