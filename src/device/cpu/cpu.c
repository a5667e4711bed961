// The CPU needs no table and no module: each plugin's twin stays loaded on its own, with its
// variables, and the runtime finds a slot's function for us.
#include "base/error.h"
#include "device/device.h"

#include <string.h>

typedef struct gp_cpu {
    gp_device device;
    gp_host_calls calls;
} gp_cpu;

static void discard(gp_device *device, gp_generation *generation) {
    device->generations_loaded--;
    gp_image_free(generation->image);
    g_free(generation);
}

static void destroy(gp_device *device) {
    if (device->live)
        discard(device, device->live);
    gp_device_clear(device);
    g_free(device);
}

static gp_generation *load(gp_device *device, gp_image *image, G_GNUC_UNUSED GError **error) {
    g_clear_pointer(&image->linked, gp_cubin_free);
    device->generations_loaded++;
    return g_memdup2(&(gp_generation){image, 0}, sizeof(gp_generation));
}

static gboolean publish(gp_device *device, gp_generation *generation, const gp_update *update,
                        G_GNUC_UNUSED const gp_handover *handover, guint *left_behind,
                        G_GNUC_UNUSED GError **error) {
    *left_behind = 0;
    if (update) {
        gp_image_set_slots(device->live->image, g_array_ref(update->slots));
        device->live->number++;
        return TRUE;
    }
    generation->number = device->live ? device->live->number + 1 : 1;
    if (device->live)
        discard(device, device->live);
    device->live = generation;
    return TRUE;
}

static gboolean warm(gp_device *device, G_GNUC_UNUSED const gp_operation *operation,
                     GError **error) {
    return device->kind == PLUGIN_DEVICE_CPU ||
           gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "a runtime with no device runs nothing");
}

// One step of an operation on T. A bad slot gives 0, as on a GPU.
#define DEFINE_STEP(T)                                                                             \
    static void step_##T(const gp_operation *op, const plugin_host_function *f, size_t i) {        \
        typedef T element;                                                                         \
        const element x = ((const element *)op->input)[i];                                         \
        element *const output = (element *)op->output + (op->kind == GP_REDUCE ? 0 : i);           \
        element (*const binary)(element, element, const void *) =                                  \
            f ? (element(*)(element, element, const void *))f->call : NULL;                        \
        if (!f)                                                                                    \
            *output = 0;                                                                           \
        else if (op->kind == GP_REDUCE)                                                            \
            *output = binary(*output, x, f->parameters);                                           \
        else if (op->kind == GP_ZIP)                                                               \
            *output = binary(x, ((const element *)op->second)[i], f->parameters);                  \
        else                                                                                       \
            *output = ((element(*)(element, const void *))f->call)(x, f->parameters);              \
    }
DEFINE_STEP(float)
DEFINE_STEP(double)

static gboolean operate(gp_device *device, const gp_operation *given,
                        G_GNUC_UNUSED plugin_stream stream, G_GNUC_UNUSED GError **error) {
    const gp_host_calls *calls = &((gp_cpu *)device)->calls;
    // A reduction's result may lie in its input, so it is written last.
    gp_operation op = *given;
    double wide_total = op.initial;
    float total = (float)op.initial;
    if (op.kind == GP_REDUCE)
        op.output = op.wide ? (void *)&wide_total : &total;

    plugin_host_function *function = NULL;
    for (size_t i = 0; i < op.count; i++) {
        const plugin_slot slot =
            op.kind == GP_MAP_EACH ? ((const plugin_slot *)op.second)[i] : op.slot;
        if (!i || slot != op.slot) {
            calls->release(function);
            function = calls->acquire(calls->context, slot, gp_operation_interface(&op));
            op.slot = slot;
        }
        (op.wide ? step_double : step_float)(&op, function, i);
    }
    calls->release(function);
    if (op.kind == GP_REDUCE)
        memcpy(given->output, op.output, gp_operation_element_size(&op));
    return TRUE;
}

static gboolean allocate(G_GNUC_UNUSED gp_device *device, size_t bytes, void **buffer,
                         GError **error) {
    *buffer = g_try_malloc(bytes);
    return *buffer || gp_fail(error, PLUGIN_ERROR_LIMIT, "cannot allocate %zu bytes", bytes);
}

static void free_buffer(G_GNUC_UNUSED gp_device *device, void *buffer) {
    g_free(buffer);
}

static gboolean copy(G_GNUC_UNUSED gp_device *device, void *to, const void *from, size_t bytes,
                     G_GNUC_UNUSED plugin_stream stream, G_GNUC_UNUSED GError **error) {
    memmove(to, from, bytes);
    return TRUE;
}

static gboolean wait_for(G_GNUC_UNUSED gp_device *device, G_GNUC_UNUSED plugin_stream stream,
                         G_GNUC_UNUSED GError **error) {
    return TRUE;
}

gp_device *gp_cpu_new(const gp_host_calls *calls) {
    static const gp_device_ops ops = {
        .destroy = destroy,
        .load = load,
        .discard = discard,
        .publish = publish,
        .warm = warm,
        .operate = operate,
        .allocate = allocate,
        .free = free_buffer,
        .copy = copy,
        .wait = wait_for,
        .wait_uncaptured = wait_for,
    };
    gp_cpu *cpu = g_new0(gp_cpu, 1);
    gp_device_init(&cpu->device, &ops, calls ? PLUGIN_DEVICE_CPU : PLUGIN_DEVICE_NONE);
    cpu->device.name = g_strdup(calls ? "CPU twin" : "no device");
    if (calls)
        cpu->calls = *calls;
    return &cpu->device;
}
