#include "views.h"

#include <string.h>

enum { MARGIN = 256 }; // bytes on either side

int64_t count_of(const layout *how) {
    int64_t count = 1;
    for (int32_t i = 0; i < how->ndim; i++)
        count *= how->shape[i];
    return count;
}

// Returns whether it had none.
static bool fill_strides(layout *how) {
    for (int32_t i = 0; i < how->ndim; i++) {
        if (how->strides[i])
            return false;
    }
    int64_t stride = 1;
    for (int32_t i = how->ndim - 1; i >= 0; stride *= how->shape[i--])
        how->strides[i] = stride;
    return true;
}

view *view_new(plugin_runtime *runtime, plugin_array_type type, layout how) {
    static guint32 made;
    const bool dense = fill_strides(&how);
    int64_t before = 0;
    int64_t after = 1;
    for (int32_t i = 0; count_of(&how) && i < how.ndim; i++)
        *(how.strides[i] < 0 ? &before : &after) += ABS(how.strides[i]) * (how.shape[i] - 1);
    view *v = g_new(view, 1);
    *v = (view){runtime, how, .element_size = (size_t)type.bits / 8 * type.lanes};
    const size_t start = MARGIN + (size_t)(before + how.shift) * v->element_size;
    v->bytes = start + (size_t)after * v->element_size + MARGIN;
    v->mirror = g_malloc(v->bytes);
    g_autoptr(GRand) random = g_rand_new_with_seed(++made);
    for (size_t i = 0; i < v->bytes; i++)
        v->mirror[i] = (char)g_rand_int(random);
    v->array = (plugin_array){test_upload(runtime, v->mirror, v->bytes),
                              plugin_array_device_of(runtime),
                              how.ndim,
                              type,
                              v->layout.shape,
                              dense ? NULL : v->layout.strides,
                              start};
    return v;
}

void view_free(view *v) {
    plugin_free(v->runtime, v->array.data);
    g_free(v->mirror);
    g_free(v);
}

void *view_at(const view *v, const layout *whole, int64_t position) {
    int64_t offset = 0;
    for (int32_t back = 1; back <= v->layout.ndim; back++) {
        const int64_t extent = whole->shape[whole->ndim - back];
        if (v->layout.shape[v->layout.ndim - back] != 1)
            offset += position % extent * v->layout.strides[v->layout.ndim - back];
        position /= extent;
    }
    return v->mirror + v->array.byte_offset + offset * (int64_t)v->element_size;
}

void view_upload(const view *v) {
    ASSERT_OK(plugin_copy(v->runtime, v->array.data, v->mirror, v->bytes, NULL, ERROR));
    ASSERT_OK(plugin_wait(v->runtime, NULL, ERROR));
}

void view_download(const view *v) {
    test_download(v->runtime, v->mirror, v->array.data, v->bytes);
}

void view_check(const view *v, size_t which) {
    g_autofree char *found = g_malloc(v->bytes);
    test_download(v->runtime, found, v->array.data, v->bytes);
    for (size_t i = 0; i < v->bytes; i++) {
        if (found[i] != v->mirror[i])
            fail_msg("in case %zu, byte %td of the array is %d, not %d", which,
                     (ptrdiff_t)(i - v->array.byte_offset), found[i], v->mirror[i]);
    }
}

void load_input(plugin_runtime *runtime, const char *name) {
    ASSERT_OK(plugin_load(runtime, test_source_path("tests/jit/arrays/inputs", name), NULL, ERROR));
}
