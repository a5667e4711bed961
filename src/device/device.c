#include "device/device.h"

void gp_device_init(gp_device *device, const gp_device_ops *ops, plugin_device kind) {
    device->ops = ops;
    device->kind = kind;
    // Threads that keep launching would starve a commit under the default, which GRWLock has.
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&device->gate, &attributes);
    pthread_rwlockattr_destroy(&attributes);
    g_mutex_init(&device->changes_lock);
}

void gp_device_clear(gp_device *device) {
    pthread_rwlock_destroy(&device->gate);
    g_mutex_clear(&device->changes_lock);
    g_free(device->fault);
    g_free(device->name);
    g_free(device->architecture);
}

void gp_device_hold(gp_device *device) {
    pthread_rwlock_rdlock(&device->gate);
}

void gp_device_close(gp_device *device) {
    pthread_rwlock_wrlock(&device->gate);
}

void gp_device_release(gp_device *device) {
    pthread_rwlock_unlock(&device->gate);
}

gboolean gp_device_take_bad_call(gp_device *device, plugin_slot *slot) {
    if (G_LIKELY(!__atomic_load_n(&device->signals->bad_call, __ATOMIC_RELAXED)))
        return FALSE;
    const unsigned long long call =
        __atomic_exchange_n(&device->signals->bad_call, 0, __ATOMIC_RELAXED);
    *slot = (plugin_slot)call;
    return call != 0;
}

const char *gp_operation_interface(const gp_operation *operation) {
    if (operation->kind == GP_MAP || operation->kind == GP_MAP_EACH)
        return operation->wide ? "double(double)" : "float(float)";
    return operation->wide ? "double(double, double)" : "float(float, float)";
}

size_t gp_operation_element_size(const gp_operation *operation) {
    return operation->wide ? sizeof(double) : sizeof(float);
}
