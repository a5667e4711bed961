// Arrays with any strides, each in a buffer of its own that has a mirror on the host. A test works
// out in the mirror what it expects; comparing the whole buffers also finds stray writes.
#ifndef TEST_ARRAYS_VIEWS_H
#define TEST_ARRAYS_VIEWS_H

#include "support.h"

enum { MOST_AXES = 6 };

// With no strides it is dense. `shift` moves it, in elements, off an aligned address.
typedef struct layout {
    int32_t ndim;
    int64_t shape[MOST_AXES], strides[MOST_AXES];
    int64_t shift;
} layout;

typedef struct view {
    plugin_runtime *runtime;
    layout layout;
    plugin_array array;
    size_t element_size, bytes;
    char *mirror;
} view;

#define TYPE(code, bits) ((plugin_array_type){PLUGIN_TYPE_##code, bits, 1})
#define STRUCT(type) ((plugin_array_type){PLUGIN_TYPE_OPAQUE, 8, sizeof(type)})
#define SCALAR(kind, address)                                                                      \
    ((plugin_array){.data = (address), .device = {PLUGIN_MEMORY_HOST}, .type = (kind)})
#define ARRAYS(...)                                                                                \
    (const plugin_array[]){__VA_ARGS__},                                                           \
        sizeof((plugin_array[]){__VA_ARGS__}) / sizeof(plugin_array)
#define MAP_OPTIONS(...) PLUGIN_OPTIONS(plugin_array_map_options, __VA_ARGS__)
#define REDUCE_OPTIONS(...) PLUGIN_OPTIONS(plugin_array_reduce_options, __VA_ARGS__)

// Its buffer starts with random bytes.
view *view_new(plugin_runtime *runtime, plugin_array_type type, layout how);
void view_free(view *v);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(view, view_free)

int64_t count_of(const layout *how);

// In the mirror: the element at a row-major position of `whole`, to which the view broadcasts.
void *view_at(const view *v, const layout *whole, int64_t position);
#define AT(type, v, whole, position) (*(type *)view_at(v, whole, position))

void view_upload(const view *v);
void view_download(const view *v);

// Fails the test unless the buffer is as its mirror. `which` numbers the case.
void view_check(const view *v, size_t which);

// Loads a file of inputs/.
void load_input(plugin_runtime *runtime, const char *name);

#endif
