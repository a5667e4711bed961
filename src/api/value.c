// Reading and writing variables and parameters in the live generation.
#include "base/error.h"
#include "model/settings.h"
#include "transaction/runtime.h"

#include <stdlib.h>
#include <string.h>

static gp_place place_of(const plugin_runtime *runtime, const gp_setting *setting) {
    const guint part = gp_model_part(runtime->model, setting->unit);
    const gp_object *linked =
        g_array_index(runtime->device->live->image->parts, gp_part, part).object;
    return (gp_place){part, gp_object_variable(linked, setting->variable->name)};
}

// Under the gate and the lock. A NULL `value` restores the initial one.
static gboolean store(plugin_runtime *runtime, const char *name, gp_value *value,
                      plugin_stream stream, GError **error) {
    g_auto(gp_setting) setting = {0};
    if (!gp_setting_find(runtime->model, name, &setting, error))
        return FALSE;
    g_autoptr(GBytes) bytes = value ? gp_setting_encode(&setting, name, value, error) : NULL;
    if (value && !bytes)
        return FALSE;
    gp_patch patch = {0};
    if (setting.variable) {
        patch.place = place_of(runtime, &setting);
    } else {
        patch.slot = setting.slot->number;
        patch.offset = setting.field->offset;
        if (!bytes)
            bytes = g_bytes_new_from_bytes(setting.slot->export->parameters->defaults, patch.offset,
                                           setting.shape->size);
    }
    patch.bytes = bytes;
    if (!runtime->device->ops->patch(runtime->device, &patch, stream, error))
        return FALSE;

    if (value && value->raw)
        value->raw_element = g_strdup(setting.shape->element);
    if (value)
        g_hash_table_insert(runtime->model->values, g_steal_pointer(&setting.key),
                            gp_value_ref(value));
    else
        g_hash_table_remove(runtime->model->values, setting.key);
    if (setting.variable)
        gp_twin_store(setting.unit, setting.variable, bytes);
    else
        gp_slot_update_parameters(runtime->model, setting.slot, NULL);
    return TRUE;
}

// Takes `value`.
static plugin_status set(plugin_runtime *runtime, const char *name, gp_value *value,
                         plugin_stream stream, plugin_error **error) {
    g_autoptr(gp_value) owned = value;
    GError *failure = NULL;
    gp_gate_lock_shared(runtime->device);
    gp_mutex_lock(&runtime->lock);
    if (gp_device_check_fault(runtime->device, &failure))
        store(runtime, name, owned, stream, &failure);
    gp_mutex_unlock(&runtime->lock);
    gp_gate_unlock(runtime->device);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_set(plugin_runtime *runtime, const char *name, const char *text,
                         plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_value *value = text ? gp_value_from_text(text, &failure) : NULL;
    g_prefix_error(&failure, "'%s' ", name);
    return failure ? gp_finish(failure, error) : set(runtime, name, value, stream, error);
}

plugin_status plugin_set_numbers(plugin_runtime *runtime, const char *name, const double *numbers,
                                 size_t count, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && numbers != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    return set(runtime, name, gp_value_from_numbers(numbers, count), stream, error);
}

plugin_status plugin_write(plugin_runtime *runtime, const char *name, const void *bytes,
                           size_t size, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && bytes != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    return set(runtime, name, gp_value_from_raw(bytes, size), stream, error);
}

// A setting's contents, which outlive the lock.
typedef struct reading {
    guint8 *bytes;
    gp_shape shape;
} reading;

static void clear_reading(reading *old) {
    g_free(old->bytes);
    g_free((char *)old->shape.element);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, clear_reading)

// Without a GPU a variable is in its twin; if it has none, nothing but the host can have changed
// it.
static void read_on_host(const gp_model *model, const gp_setting *setting, guint8 *bytes) {
    if (!setting->variable) {
        memcpy(bytes,
               (const guint8 *)g_bytes_get_data(setting->slot->parameters, NULL) +
                   setting->field->offset,
               setting->shape->size);
        return;
    }
    const void *from =
        setting->unit->twin ? gp_twin_storage(setting->unit->twin, setting->variable) : NULL;
    g_autoptr(GBytes) remembered =
        from ? NULL : gp_remembered(model, setting->key, setting->shape, NULL);
    if (!from)
        from = remembered ? g_bytes_get_data(remembered, NULL) : setting->variable->initial;
    if (from)
        memcpy(bytes, from, setting->shape->size);
}

static gboolean fetch(plugin_runtime *runtime, const char *name, plugin_stream stream,
                      reading *result, GError **error) {
    gp_device *device = runtime->device;
    // The long part of the wait comes first, so that it holds up no commit.
    if (!gp_device_check_fault(device, error) ||
        !device->ops->wait_uncaptured(device, stream, error))
        return FALSE;
    gp_gate_lock_shared(device);
    gp_mutex_lock(&runtime->lock);
    g_auto(gp_setting) setting = {0};
    gp_place place = {0};
    const gboolean found = gp_setting_find(runtime->model, name, &setting, error);
    if (found) {
        *result = (reading){g_malloc0(setting.shape->size), *setting.shape};
        result->shape.element = g_strdup(setting.shape->element);
        if (setting.variable && device->ops->read)
            place = place_of(runtime, &setting);
        else
            read_on_host(runtime->model, &setting, result->bytes);
    }
    gp_mutex_unlock(&runtime->lock);
    const gboolean done = found && (!place.variable ||
                                    device->ops->read(device, place, result->bytes, stream, error));
    gp_gate_unlock(device);
    return done;
}

static gp_value *fetch_numbers(plugin_runtime *runtime, const char *name, plugin_stream stream,
                               reading *result, GError **error) {
    if (!fetch(runtime, name, stream, result, error))
        return NULL;
    gp_value *value = gp_value_decode(result->bytes, &result->shape, error);
    if (!value)
        g_prefix_error(error, "'%s' ", name);
    return value;
}

plugin_status plugin_get(plugin_runtime *runtime, const char *name, char **text,
                         plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && text != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    g_auto(reading) result = {0};
    g_autoptr(gp_value) value = fetch_numbers(runtime, name, stream, &result, &failure);
    *text = value ? gp_value_format(value, &result.shape) : NULL; // g_malloc() is malloc()
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_get_numbers(plugin_runtime *runtime, const char *name, double *numbers,
                                 size_t count, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && numbers != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    g_auto(reading) result = {0};
    g_autoptr(gp_value) value = fetch_numbers(runtime, name, stream, &result, &failure);
    if (value && value->numbers->len != count)
        gp_fail(&failure, PLUGIN_ERROR_ARGUMENT, "'%s' has %u numbers, not %zu", name,
                value->numbers->len, count);
    for (size_t i = 0; value && !failure && i < count; i++)
        numbers[i] = (double)g_array_index(value->numbers, long double, i);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_read(plugin_runtime *runtime, const char *name, void *bytes, size_t size,
                          plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && bytes != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    g_auto(reading) result = {0};
    if (fetch(runtime, name, stream, &result, &failure) &&
        (result.shape.size == size ||
         gp_fail(&failure, PLUGIN_ERROR_ARGUMENT, "'%s' has %zu bytes, not %zu", name,
                 result.shape.size, size)))
        memcpy(bytes, result.bytes, size);
    return gp_finish_call(runtime, failure, error);
}
