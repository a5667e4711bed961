// plugin_array_map() on every kind of layout, against plain loops.
#include "views.h"

// Two inputs, and the output.
static const layout layouts[][3] = {
    // Dense: around a packet, a block, and several blocks.
    {{0}, {0}, {0}},
    {{1, {1}}, {1, {1}}, {1, {1}}},
    {{1, {3}}, {1, {3}}, {1, {3}}},
    {{1, {1024}}, {1, {1024}}, {1, {1024}}},
    {{1, {1027}}, {1, {1027}}, {1, {1027}}},
    {{3, {7, 11, 131}}, {3, {7, 11, 131}}, {3, {7, 11, 131}}},
    {{2, {0, 5}}, {1, {5}}, {2, {0, 5}}},
    // Off their alignment, with gaps, and backwards.
    {{1, {5001}, .shift = 1}, {1, {5001}}, {1, {5001}}},
    {{1, {5001}}, {1, {5001}}, {1, {5001}, .shift = 3}},
    {{1, {777}, {-1}}, {1, {777}, {3}}, {1, {777}, {-2}}},
    {{2, {37, 64}, {72, 1}}, {2, {37, 64}, {-64, 1}}, {2, {37, 64}, {68, 1}}},
    {{2, {37, 63}, {72, 1}}, {2, {37, 63}}, {2, {37, 63}}},
    // Broadcast: a row, a column, both, and one element.
    {{2, {50, 96}}, {1, {96}}, {2, {50, 96}}},
    {{2, {50, 96}}, {2, {50, 1}}, {2, {50, 96}}},
    {{2, {50, 1}}, {1, {97}}, {2, {50, 97}}},
    {{1, {2051}}, {0}, {1, {2051}}},
    {{5, {2, 1, 4, 1, 6}}, {4, {3, 1, 5, 1}}, {5, {2, 3, 4, 5, 6}}},
    // Transposed: whole tiles, ragged ones, all of them, the output alone, and in a batch.
    {{2, {64, 96}, {1, 64}}, {2, {64, 96}}, {2, {64, 96}}},
    {{2, {45, 77}, {1, 47}}, {1, {77}}, {2, {45, 77}}},
    {{2, {45, 77}, {1, 45}}, {2, {45, 77}, {1, 45}}, {2, {45, 77}, {1, 45}}},
    {{2, {45, 77}}, {2, {45, 77}}, {2, {45, 77}, {1, 45}}},
    {{3, {40, 3, 50}, {1, 40, 120}}, {3, {40, 3, 50}}, {3, {40, 3, 50}}},
    {{2, {3, 500}, {1, 3}}, {2, {3, 500}}, {2, {3, 500}}},
};

static void any_layout_is_right(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    for (size_t n = 0; n < G_N_ELEMENTS(layouts); n++) {
        const layout *whole = &layouts[n][2];
        g_autoptr(view) a = view_new(runtime, TYPE(UINT, 32), layouts[n][0]);
        g_autoptr(view) b = view_new(runtime, TYPE(UINT, 32), layouts[n][1]);
        g_autoptr(view) out = view_new(runtime, TYPE(UINT, 32), *whole);
        ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "weigh"), ARRAYS(a->array, b->array),
                                   &out->array, 1, NULL, ERROR));
        for (int64_t i = 0; i < count_of(whole); i++)
            AT(guint32, out, whole, i) =
                3 * AT(guint32, a, whole, i) + 5 * AT(guint32, b, whole, i);
        view_check(out, n);
    }
}

static void inputs_may_differ_in_size(void **state) {
    static const layout cases[][2] = {
        {{1, {3001}}, {1, {3001}}},
        {{2, {33, 70}, {1, 33}}, {2, {33, 70}}},
    };
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    for (size_t n = 0; n < G_N_ELEMENTS(cases); n++) {
        const layout *whole = &cases[n][1];
        g_autoptr(view) a = view_new(runtime, TYPE(UINT, 8), cases[n][0]);
        g_autoptr(view) b = view_new(runtime, TYPE(UINT, 16), *whole);
        g_autoptr(view) c = view_new(runtime, TYPE(UINT, 64), cases[n][0]);
        g_autoptr(view) out = view_new(runtime, TYPE(UINT, 64), *whole);
        ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "widen"),
                                   ARRAYS(a->array, b->array, c->array), &out->array, 1, NULL,
                                   ERROR));
        for (int64_t i = 0; i < count_of(whole); i++)
            AT(guint64, out, whole, i) = 3UL * AT(guint8, a, whole, i) +
                                         5UL * AT(guint16, b, whole, i) +
                                         7 * AT(guint64, c, whole, i);
        view_check(out, n);
    }
}

static void the_index_is_row_major_whatever_the_layout(void **state) {
    static const layout cases[][2] = {
        {{2, {9, 301}}, {2, {9, 301}}},
        {{2, {40, 36}, {1, 40}}, {2, {40, 36}, {1, 40}}},
        {{2, {40, 36}, {1, 40}}, {2, {40, 36}}},
    };
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    for (size_t n = 0; n < G_N_ELEMENTS(cases); n++) {
        const layout *whole = &cases[n][1];
        g_autoptr(view) a = view_new(runtime, TYPE(UINT, 32), cases[n][0]);
        g_autoptr(view) out = view_new(runtime, TYPE(UINT, 32), *whole);
        ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "locate"), &a->array, 1, &out->array,
                                   1, NULL, ERROR));
        for (int64_t i = 0; i < count_of(whole); i++)
            AT(guint32, out, whole, i) = 3 * AT(guint32, a, whole, i) + (guint32)i;
        view_check(out, n);
    }
}

static void a_function_needs_no_input(void **state) {
    const layout whole = {1, {9001}};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    g_autoptr(view) out = view_new(runtime, TYPE(UINT, 8), whole);
    ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "count"), NULL, 0, &out->array, 1, NULL,
                               ERROR));
    for (int64_t i = 0; i < count_of(&whole); i++)
        AT(guint8, out, &whole, i) = (guint8)(i % 251);
    view_check(out, 0);
}

// In the last case the input, a reference, is also an output, which starts with zeros.
static void references_are_further_outputs(void **state) {
    const layout whole = {2, {35, 61}};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    for (size_t n = 0; n < 4; n++) {
        const bool update = n == 1 || n == 2;
        g_autoptr(view) a = view_new(runtime, TYPE(UINT, 32), whole);
        g_autoptr(view) low = view_new(runtime, TYPE(UINT, 8), whole);
        g_autoptr(view) middle =
            view_new(runtime, TYPE(UINT, 16), n == 2 ? (layout){2, {35, 61}, {1, 35}} : whole);
        g_autoptr(view) apart = view_new(runtime, TYPE(UINT, 32), whole);
        const view *high = n == 3 ? a : apart;
        ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "split"), &a->array, 1,
                                   ARRAYS(low->array, middle->array, high->array),
                                   MAP_OPTIONS(.update = update), ERROR));
        for (int64_t i = 0; i < count_of(&whole); i++) {
            const guint32 x = AT(guint32, a, &whole, i);
            AT(guint8, low, &whole, i) = (guint8)x;
            AT(guint16, middle, &whole, i) =
                (guint16)((update ? AT(guint16, middle, &whole, i) : 0) + (x >> 8));
            AT(guint32, high, &whole, i) = (update ? AT(guint32, high, &whole, i) : 0) + (x >> 24);
        }
        view_check(low, n);
        view_check(middle, n);
        view_check(high, n);
    }
}

static void a_scalar_is_converted(void **state) {
    const layout whole = {1, {1500}};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    const plugin_array scalars[] = {SCALAR(TYPE(UINT, 32), &(guint32){4000000000}),
                                    SCALAR(TYPE(INT, 64), &(gint64){4000000000}),
                                    SCALAR(TYPE(FLOAT, 64), &(double){4e9})};
    for (size_t n = 0; n < G_N_ELEMENTS(scalars); n++) {
        g_autoptr(view) a = view_new(runtime, TYPE(UINT, 32), whole);
        ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "weigh"),
                                   ARRAYS(scalars[n], a->array), &a->array, 1, NULL, ERROR));
        for (int64_t i = 0; i < count_of(&whole); i++)
            AT(guint32, a, &whole, i) = 3 * 4000000000U + 5 * AT(guint32, a, &whole, i);
        view_check(a, n);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(any_layout_is_right),
        TEST(inputs_may_differ_in_size),
        TEST(the_index_is_row_major_whatever_the_layout),
        TEST(a_function_needs_no_input),
        TEST(references_are_further_outputs),
        TEST(a_scalar_is_converted),
    };
    return RUN_TESTS(tests);
}
