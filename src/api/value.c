// Reading and writing variables and parameters.
#include "live/values.h"

plugin_status plugin_set(plugin_runtime *runtime, const char *name, const char *text,
                         plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_set_text(runtime, name, text, stream, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_set_numbers(plugin_runtime *runtime, const char *name, const double *numbers,
                                 size_t count, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && numbers != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    g_autoptr(gp_value) value = gp_value_from_numbers(numbers, count);
    gp_set_value(runtime, name, value, stream, &failure);
    return gp_finish_call(runtime, failure, error);
}

static plugin_status write_range(plugin_runtime *runtime, const char *name, gp_range range,
                                 const void *bytes, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_write_value(runtime, name, range, bytes, stream, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_write(plugin_runtime *runtime, const char *name, const void *bytes,
                           size_t size, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && bytes != NULL, error);
    return write_range(runtime, name, (gp_range){0, size, TRUE}, bytes, stream, error);
}

plugin_status plugin_write_at(plugin_runtime *runtime, const char *name, size_t offset,
                              const void *bytes, size_t size, plugin_stream stream,
                              plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && bytes != NULL, error);
    return write_range(runtime, name, (gp_range){offset, size, FALSE}, bytes, stream, error);
}

plugin_status plugin_get(plugin_runtime *runtime, const char *name, char **text,
                         plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && text != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *text = NULL;
    // g_malloc() is malloc(), so the caller can free the text.
    g_autoptr(gp_value) value = gp_get_value(runtime, name, text, stream, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_get_numbers(plugin_runtime *runtime, const char *name, double *numbers,
                                 size_t count, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && numbers != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    g_autoptr(gp_value) value = gp_get_value(runtime, name, NULL, stream, &failure);
    if (value && value->numbers->len != count)
        gp_fail(&failure, PLUGIN_ERROR_ARGUMENT, "'%s' has %u numbers, not %zu", name,
                value->numbers->len, count);
    for (size_t i = 0; value && !failure && i < count; i++)
        numbers[i] = (double)g_array_index(value->numbers, long double, i);
    return gp_finish_call(runtime, failure, error);
}

static plugin_status read_range(plugin_runtime *runtime, const char *name, gp_range range,
                                void *bytes, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_read_value(runtime, name, range, bytes, stream, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_read(plugin_runtime *runtime, const char *name, void *bytes, size_t size,
                          plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && bytes != NULL, error);
    return read_range(runtime, name, (gp_range){0, size, TRUE}, bytes, stream, error);
}

plugin_status plugin_read_at(plugin_runtime *runtime, const char *name, size_t offset, void *bytes,
                             size_t size, plugin_stream stream, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && bytes != NULL, error);
    return read_range(runtime, name, (gp_range){offset, size, FALSE}, bytes, stream, error);
}

plugin_status plugin_variable_address(plugin_runtime *runtime, const char *name, void **address,
                                      size_t *size, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && address != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    size_t bytes = 0;
    *address = gp_variable_address(runtime, name, &bytes, &failure);
    if (size)
        *size = *address ? bytes : 0;
    return gp_finish_call(runtime, failure, error);
}
