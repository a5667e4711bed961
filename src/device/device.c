#include "device/device.h"

void gp_device_init(gp_device *device, const gp_device_ops *ops, plugin_device kind) {
    device->ops = ops;
    device->kind = kind;
    // The gate prefers writers. With the default, which GRWLock has, threads that keep launching
    // would starve a commit.
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&device->gate, &attributes);
    pthread_rwlock_init(&device->values, &attributes);
    pthread_rwlockattr_destroy(&attributes);
    gp_mutex_init(&device->changes_lock, GP_RANK_LEAF);
}

void gp_device_clear(gp_device *device) {
    pthread_rwlock_destroy(&device->gate);
    pthread_rwlock_destroy(&device->values);
    gp_mutex_clear(&device->changes_lock);
    if (device->fault)
        g_error_free(device->fault);
    g_free(device->name);
    g_free(device->architecture);
}

gboolean gp_device_park(gp_device *device, GError **error) {
    return !device->ops->park || device->ops->park(device, error);
}

double gp_device_resume(gp_device *device) {
    return device->ops->resume ? device->ops->resume(device) : 0;
}

gboolean gp_device_begin_commit(gp_device *device, const gp_update *update, GError **error) {
    if (device->ops->begin_commit && !device->ops->begin_commit(device, update, error))
        return FALSE;
    gp_rank_acquire(GP_RANK_VALUES);
    pthread_rwlock_wrlock(&device->values);
    gp_gate_lock(device);
    return TRUE;
}

double gp_device_end_commit(gp_device *device) {
    gp_gate_unlock(device);
    gp_values_unlock(device);
    return device->ops->end_commit ? device->ops->end_commit(device) : 0;
}

void gp_values_lock_shared(gp_device *device) {
    gp_rank_acquire(GP_RANK_VALUES);
    pthread_rwlock_rdlock(&device->values);
}

void gp_values_unlock(gp_device *device) {
    gp_rank_release(GP_RANK_VALUES);
    pthread_rwlock_unlock(&device->values);
}

void gp_gate_lock_shared(gp_device *device) {
    gp_rank_acquire(GP_RANK_GATE);
    pthread_rwlock_rdlock(&device->gate);
}

void gp_gate_lock(gp_device *device) {
    gp_rank_acquire(GP_RANK_GATE);
    pthread_rwlock_wrlock(&device->gate);
}

void gp_gate_unlock(gp_device *device) {
    gp_rank_release(GP_RANK_GATE);
    pthread_rwlock_unlock(&device->gate);
}

G_DEFINE_QUARK(gpuplug_needs_parking, gp_needs_parking)

static gboolean run_with_gate_locked(gp_device *device, gp_work work, const void *data,
                                     GError **error) {
    gp_gate_lock_shared(device);
    const gboolean done = work(data, error);
    gp_gate_unlock(device);
    return done;
}

gboolean gp_device_submit(gp_device *device, gp_work work, const void *data, GError **error) {
    if (G_LIKELY(run_with_gate_locked(device, work, data, error)))
        return TRUE;
    if (!g_error_matches(*error, GP_NEEDS_PARKING, 0))
        return FALSE;
    g_clear_error(error);
    device->ops->try_park(device);
    const gboolean done = run_with_gate_locked(device, work, data, error);
    device->ops->resume(device);
    return done;
}

guint64 gp_device_take_bad_call(gp_device *device) {
    unsigned long long call = 0;
    if (G_UNLIKELY(device->host_bad_call))
        call = atomic_exchange(&device->host_bad_call, 0);
    if (device->signals &&
        G_UNLIKELY(__atomic_load_n(&device->signals->bad_call, __ATOMIC_RELAXED))) {
        const unsigned long long on_gpu =
            __atomic_exchange_n(&device->signals->bad_call, 0, __ATOMIC_RELAXED);
        call = on_gpu ? on_gpu : call;
    }
    return call;
}

const char *gp_operation_interface(const gp_operation *operation) {
    if (operation->kind == GP_MAP || operation->kind == GP_MAP_EACH)
        return operation->wide ? "double(double)" : "float(float)";
    return operation->wide ? "double(double, double)" : "float(float, float)";
}

size_t gp_operation_element_size(const gp_operation *operation) {
    return operation->wide ? sizeof(double) : sizeof(float);
}
