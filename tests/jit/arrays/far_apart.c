// Offsets that do not fit 32 bits. Only two short rows of the buffer are ever touched.
#include "views.h"

enum { LENGTH = 160 };
static const int64_t far = (INT64_C(1) << 32) + 64;

typedef struct rows {
    char *buffer;
    guint8 values[2][LENGTH];
} rows;

static rows make_rows(plugin_runtime *runtime) {
    rows r;
    ASSERT_OK(plugin_allocate(runtime, (size_t)far + LENGTH, (void **)&r.buffer, ERROR));
    for (int row = 0; row < 2; row++) {
        for (int i = 0; i < LENGTH; i++)
            r.values[row][i] = (guint8)(7 * i + 100 * row + i / 16);
        ASSERT_OK(plugin_copy(runtime, r.buffer + row * far, r.values[row], LENGTH, NULL, ERROR));
    }
    ASSERT_OK(plugin_wait(runtime, NULL, ERROR));
    return r;
}

// The second row comes first if `strides` says so.
static plugin_array describe(plugin_runtime *runtime, const rows *r, const int64_t *strides) {
    static const int64_t shape[] = {2, LENGTH};
    return (plugin_array){r->buffer, plugin_array_device_of(runtime), 2, TYPE(UINT, 8), shape,
                          strides,   *strides < 0 ? (uint64_t)far : 0};
}

static void a_map_reaches_both_rows(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    const rows r = make_rows(runtime);
    g_autoptr(view) out = view_new(runtime, TYPE(UINT, 8), (layout){2, {2, LENGTH}});
    const int64_t forwards[] = {far, 1};
    const int64_t backwards[] = {-far, 1};
    ASSERT_OK(
        plugin_array_map(runtime, test_slot(runtime, "add_bytes"),
                         ARRAYS(describe(runtime, &r, forwards), describe(runtime, &r, backwards)),
                         &out->array, 1, NULL, ERROR));
    for (int i = 0; i < 2 * LENGTH; i++)
        AT(guint8, out, &out->layout, i) = r.values[0][i % LENGTH] + r.values[1][i % LENGTH];
    view_check(out, 0);
    plugin_free(runtime, r.buffer);
}

static void a_reduction_reaches_both_rows(void **state) {
    const layout whole = {2, {2, LENGTH}};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    const rows r = make_rows(runtime);
    const plugin_array in = describe(runtime, &r, (const int64_t[]){far, 1});
    for (int32_t axis = 0; axis < 2; axis++) {
        layout kept = whole;
        kept.shape[axis] = 1;
        g_autoptr(view) out = view_new(runtime, TYPE(UINT, 8), kept);
        ASSERT_OK(plugin_array_reduce(runtime, test_slot(runtime, "add_bytes"), &in, 1, &out->array,
                                      REDUCE_OPTIONS(.axes = &axis, .axis_count = 1), ERROR));
        for (int i = 0; i < 2 * LENGTH; i++)
            AT(guint8, out, &whole, i) = 0;
        for (int i = 0; i < 2 * LENGTH; i++)
            AT(guint8, out, &whole, i) += r.values[i / LENGTH][i % LENGTH];
        view_check(out, (size_t)axis);
    }
    plugin_free(runtime, r.buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_map_reaches_both_rows),
        TEST(a_reduction_reaches_both_rows),
    };
    return RUN_TESTS(tests);
}
