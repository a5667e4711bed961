#include "live/values.h"

#include "model/pointer_value.h"

#include <string.h>

// Up to this size a write is remembered even where no edit will need it.
enum { ALWAYS_REMEMBERED = 64 * 1024 };

// A setting, with the lock that keeps commits out so that it stays valid.
typedef struct held_setting {
    plugin_runtime *runtime;
    gp_setting setting;
} held_setting;

static gboolean begin_access(held_setting *a, plugin_runtime *runtime, const char *name,
                             GError **error) {
    a->runtime = runtime;
    gp_values_lock_shared(runtime->device);
    if (!gp_device_check_fault(runtime->device, error))
        return FALSE;
    GP_LOCK_SCOPE(&runtime->lock);
    return gp_setting_find(runtime->model, name, &a->setting, error);
}

static void end_access(held_setting *a) {
    gp_setting_clear(&a->setting);
    if (a->runtime)
        gp_values_unlock(a->runtime->device);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(held_setting, end_access)

static gboolean check_range(const gp_setting *setting, const char *name, gp_range range,
                            GError **error) {
    const size_t size = setting->shape->size;
    if (range.whole && range.size != size)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'%s' has %zu bytes, not %zu", name, size,
                       range.size);
    return gp_range_fits(range.offset, range.size, size) ||
           gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                   "'%s' has %zu bytes, so there are no %zu at offset %zu", name, size, range.size,
                   range.offset);
}

// NULL `bytes` restore a variable's initialiser.
static gboolean write_to_device(const held_setting *a, size_t offset, const void *bytes,
                                size_t size, plugin_stream stream, GError **error) {
    gp_device *device = a->runtime->device;
    const gp_setting *setting = &a->setting;
    const gp_place place = {setting->variable, setting->slot ? setting->slot->number : 0};
    return !device->ops->write ||
           device->ops->write(device, place, offset + (setting->field ? setting->field->offset : 0),
                              bytes, size, stream, error);
}

// Records what was written to a setting, and takes ownership of `value`, which may be NULL. Needs
// the runtime's lock.
static void remember(const held_setting *a, gp_value *value) {
    const gp_model *model = a->runtime->model;
    if (value)
        g_hash_table_insert(model->values, g_strdup(a->setting.key), value);
    else
        g_hash_table_remove(model->values, a->setting.key);
    if (a->setting.slot)
        gp_slot_update_parameters(model, a->setting.slot, NULL);
}

static gboolean set_value(const held_setting *a, const char *name, gp_value *value,
                          plugin_stream stream, GError **error) {
    plugin_runtime *runtime = a->runtime;
    const gp_setting *setting = &a->setting;
    g_autoptr(GArray) spans = value ? gp_setting_encode(setting, name, value, error) : NULL;
    if (value && !spans)
        return FALSE;
    const guint8 *bytes = NULL;
    if (spans)
        bytes = g_bytes_get_data(g_array_index(spans, gp_span, 0).bytes, NULL);
    else if (setting->field)
        bytes =
            (const guint8 *)g_bytes_get_data(setting->slot->export->parameters->defaults, NULL) +
            setting->field->offset;
    if (!write_to_device(a, 0, bytes, setting->shape->size, stream, error))
        return FALSE;
    GP_LOCK_SCOPE(&runtime->lock);
    remember(a, value ? gp_value_ref(value) : NULL);
    if (setting->variable)
        gp_twin_store(setting->unit, setting->variable, spans);
    return TRUE;
}

gboolean gp_set_value(plugin_runtime *runtime, const char *name, gp_value *value,
                      plugin_stream stream, GError **error) {
    g_auto(held_setting) a = {0};
    return begin_access(&a, runtime, name, error) && set_value(&a, name, value, stream, error);
}

static gboolean set_text(plugin_runtime *runtime, const char *name, const char *text,
                         plugin_stream stream, GError **error) {
    g_auto(held_setting) a = {0};
    if (!begin_access(&a, runtime, name, error))
        return FALSE;
    gp_mutex_lock(&runtime->lock);
    g_autoptr(gp_value) value =
        text ? gp_setting_parse(runtime->model, &a.setting, name, text, error) : NULL;
    gp_mutex_unlock(&runtime->lock);
    return (value || !text) && set_value(&a, name, value, stream, error);
}

gboolean gp_set_text(plugin_runtime *runtime, const char *name, const char *text,
                     plugin_stream stream, GError **error) {
    if (!set_text(runtime, name, text, stream, error))
        return FALSE;
    if (!text) // the value may have made an edit fail its checks
        gp_notify(runtime, GP_NOTICE_MODEL);
    return TRUE;
}

// What is remembered of a setting once `copy`, which may be NULL, is written at `offset`. Needs the
// runtime's lock.
static gp_value *value_after_write(const held_setting *a, size_t offset, GBytes *copy) {
    const gp_setting *setting = &a->setting;
    const gp_value *before = g_hash_table_lookup(a->runtime->model->values, setting->key);
    const gboolean whole = copy && g_bytes_get_size(copy) == setting->shape->size;
    if (!copy || (!whole && gp_value_is_on_device(before)))
        return gp_value_from_spans(NULL, setting->shape);
    g_autoptr(GArray) below =
        before && !whole ? gp_value_encode(before, setting->shape, NULL) : NULL;
    return gp_value_from_spans(gp_spans_overlay(below, offset, copy), setting->shape);
}

gboolean gp_write_value(plugin_runtime *runtime, const char *name, gp_range range,
                        const void *bytes, plugin_stream stream, GError **error) {
    gp_device *device = runtime->device;
    g_auto(held_setting) a = {0};
    const gp_setting *setting = &a.setting;
    if (!begin_access(&a, runtime, name, error) || !gp_setting_is_writable(setting, name, error) ||
        !check_range(setting, name, range, error))
        return FALSE;
    if (!range.size)
        return TRUE;
    // An edit restarts a variable that is not kept, and then needs the bytes as they were written.
    const gboolean copied = !device->ops->write || !setting->variable ||
                            setting->shape->size <= ALWAYS_REMEMBERED ||
                            !gp_is_kept(setting->unit, setting->variable);
    g_autoptr(GBytes) copy =
        copied || range.size <= ALWAYS_REMEMBERED ? g_bytes_new(bytes, range.size) : NULL;
    // The driver has not taken the caller's bytes before the copy has run, if they are page-locked.
    if (!write_to_device(&a, range.offset, copy ? g_bytes_get_data(copy, NULL) : bytes, range.size,
                         stream, error) ||
        (!copy && !device->ops->wait(device, stream, error)))
        return FALSE;
    GP_LOCK_SCOPE(&runtime->lock);
    remember(&a, value_after_write(&a, range.offset, copied ? copy : NULL));
    guint8 *in_twin = setting->variable ? gp_twin_variable(setting->unit, setting->variable) : NULL;
    if (in_twin)
        memcpy(in_twin + range.offset, bytes, range.size);
    return TRUE;
}

// Without a GPU a variable is in its twin; if it has none, only the host can have changed it.
static void read_on_host(const held_setting *a, gp_range range, void *bytes) {
    const gp_setting *setting = &a->setting;
    GP_LOCK_SCOPE(&a->runtime->lock);
    const guint8 *from = NULL;
    g_autofree guint8 *rebuilt = NULL;
    if (!setting->variable)
        from = (const guint8 *)g_bytes_get_data(setting->slot->parameters, NULL) +
               setting->field->offset;
    else if (setting->unit->twin)
        from = gp_twin_storage(setting->unit->twin, setting->variable);
    if (setting->variable && !from) {
        const guint8 *initial = setting->variable->initial;
        from = rebuilt =
            initial ? g_memdup2(initial, setting->shape->size) : g_malloc0(setting->shape->size);
        g_autoptr(GArray) spans =
            gp_remembered(a->runtime->model, setting->key, setting->shape, NULL);
        if (spans)
            gp_spans_copy_to(spans, rebuilt);
    }
    memcpy(bytes, from + range.offset, range.size);
}

// The long part of the wait comes first, so that it holds up no commit.
static gboolean begin_read(held_setting *a, plugin_runtime *runtime, const char *name,
                           plugin_stream stream, GError **error) {
    return gp_device_check_fault(runtime->device, error) &&
           runtime->device->ops->wait_uncaptured(runtime->device, stream, error) &&
           begin_access(a, runtime, name, error);
}

static gboolean read_range(const held_setting *a, gp_range range, void *bytes, plugin_stream stream,
                           GError **error) {
    gp_device *device = a->runtime->device;
    if (range.size && a->setting.variable && device->ops->read)
        return device->ops->read(device, a->setting.variable, range.offset, bytes, range.size,
                                 stream, error);
    if (range.size)
        read_on_host(a, range, bytes);
    return TRUE;
}

gboolean gp_read_value(plugin_runtime *runtime, const char *name, gp_range range, void *bytes,
                       plugin_stream stream, GError **error) {
    g_auto(held_setting) a = {0};
    return begin_read(&a, runtime, name, stream, error) &&
           check_range(&a.setting, name, range, error) &&
           read_range(&a, range, bytes, stream, error);
}

gp_value *gp_get_value(plugin_runtime *runtime, const char *name, char **text, plugin_stream stream,
                       GError **error) {
    g_auto(held_setting) a = {0};
    if (!begin_read(&a, runtime, name, stream, error))
        return NULL;
    const gp_shape *shape = a.setting.shape;
    g_autofree guint8 *bytes = g_malloc(shape->size);
    if (!read_range(&a, (gp_range){0, shape->size, TRUE}, bytes, stream, error))
        return NULL;
    gp_value *value = gp_value_decode(bytes, shape, error);
    if (!value)
        g_prefix_error(error, "'%s' ", name);
    else if (text)
        *text = gp_value_format(value, shape);
    return value;
}

void *gp_variable_address(plugin_runtime *runtime, const char *name, size_t *size, GError **error) {
    g_auto(held_setting) a = {0};
    if (!gp_require_gpu(runtime, "a variable's address", error) ||
        !begin_access(&a, runtime, name, error))
        return NULL;
    if (!a.setting.variable) {
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                "'%s' is a parameter, which has no lasting address", name);
        return NULL;
    }
    *size = a.setting.shape->size;
    return runtime->device->ops->address(runtime->device, a.setting.variable, error);
}

// The variable of the live unit with this identity, if only the GPU has what was written to it.
static const gp_variable *find_only_on_device(plugin_runtime *runtime, const gp_unit *unit,
                                              const gp_variable *variable) {
    g_autofree char *key = gp_variable_key(unit, variable);
    GP_LOCK_SCOPE(&runtime->lock);
    gp_unit *live = NULL;
    const gp_variable *found = gp_variable_with_key(runtime->model, key, &live);
    return found && live->identity == unit->identity &&
                   gp_value_is_on_device(g_hash_table_lookup(runtime->model->values, key))
               ? found
               : NULL;
}

gboolean gp_fetch_for_twin(plugin_runtime *runtime, const gp_unit *unit, GError **error) {
    gp_device *device = runtime->device;
    g_auto(held_setting) a = {.runtime = runtime};
    gp_values_lock_shared(device);
    GP_EACH(const gp_variable, variable, unit->object->variables) {
        const gp_variable *live = find_only_on_device(runtime, unit, variable);
        void *storage = live ? gp_twin_variable(unit, variable) : NULL;
        if (storage && !device->ops->read(device, live, 0, storage, live->shape.size,
                                          device->own_stream, error))
            return FALSE;
    }
    return TRUE;
}
