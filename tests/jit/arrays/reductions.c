// plugin_array_reduce() against plain loops, mostly with a function that does not commute.
#include "views.h"

typedef struct reduction {
    layout input;
    unsigned axes; // a bit for each one that is reduced
} reduction;

static const reduction reductions[] = {
    // Everything: around a packet, a tile, a block, and in two passes.
    {{0}, 0},
    {{1, {1}}, 1},
    {{1, {7}}, 1},
    {{1, {64}}, 1},
    {{1, {131}}, 1},
    {{1, {1024}}, 1},
    {{1, {1026}}, 1},
    {{1, {9001}}, 1},
    {{2, {301, 333}}, 3},
    {{1, {40003}, .shift = 1}, 1},
    {{1, {3000}, {-3}}, 1},
    {{2, {50, 72}, {80, 1}}, 3},
    {{2, {90, 70}, {1, 90}}, 3},
    // Rows: short, long, off their alignment, and in two passes.
    {{2, {700, 3}}, 2},
    {{2, {19, 200}}, 2},
    {{2, {5, 3000}}, 2},
    {{2, {11, 1001}}, 2},
    {{2, {3, 40000}}, 2},
    // Columns, likewise.
    {{2, {3, 2000}}, 1},
    {{2, {100, 132}}, 1},
    {{2, {77, 131}}, 1},
    {{2, {3000, 40}}, 1},
    {{2, {30001, 3}}, 1},
    {{2, {40, 3000}, {1, 40}}, 2},
    // Some axes of several, and none.
    {{3, {6, 50, 8}}, 2},
    {{3, {6, 5, 80}}, 5},
    {{4, {6, 5, 7, 12}}, 5},
    {{2, {6, 50}}, 0},
    {{2, {0, 5}}, 2},
};

static guint32 chain(guint32 first, guint32 second) {
    const guint32 factor = second >> 16 | 1;
    return (first >> 16 | 1) * factor << 16 | (factor * first + second) % 65536;
}

static size_t list_axes(const reduction *r, int32_t *axes) {
    size_t count = 0;
    for (int32_t i = 0; i < r->input.ndim; i++) {
        if (r->axes >> i & 1)
            axes[count++] = i % 2 ? i - r->input.ndim : i;
    }
    return count;
}

// The output, with 1 for each reduced axis.
static layout kept_of(const reduction *r) {
    layout kept = {r->input.ndim};
    for (int32_t i = 0; i < kept.ndim; i++)
        kept.shape[i] = r->axes >> i & 1 ? 1 : r->input.shape[i];
    return kept;
}

// Where a position of the input is, along the reduced axes alone.
static int64_t reduced_index(const reduction *r, int64_t position) {
    int64_t index = 0;
    int64_t stride = 1;
    for (int32_t i = r->input.ndim - 1; i >= 0; position /= r->input.shape[i--]) {
        if (r->axes >> i & 1) {
            index += position % r->input.shape[i] * stride;
            stride *= r->input.shape[i];
        }
    }
    return index;
}

static void any_layout_is_folded_in_order(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    guint32 initial = 0x12355678;
    const plugin_array scalar = SCALAR(TYPE(UINT, 32), &initial);
    for (size_t n = 0; n < 2 * G_N_ELEMENTS(reductions); n++) {
        const reduction *r = &reductions[n / 2];
        g_autoptr(view) in = view_new(runtime, TYPE(UINT, 32), r->input);
        g_autoptr(view) out = view_new(runtime, TYPE(UINT, 32), kept_of(r));
        int32_t axes[MOST_AXES];
        const size_t count = list_axes(r, axes);
        ASSERT_OK(plugin_array_reduce(
            runtime, test_slot(runtime, "chain"), &in->array, 1, &out->array,
            REDUCE_OPTIONS(.axes = axes, .axis_count = count, .initial = n % 2 ? &scalar : NULL),
            ERROR));
        for (int64_t i = 0; i < count_of(&r->input); i++) {
            const guint32 x = AT(guint32, in, &r->input, i);
            guint32 *total = view_at(out, &r->input, i);
            *total = reduced_index(r, i) ? chain(*total, x) : n % 2 ? chain(initial, x) : x;
        }
        view_check(out, n / 2);
    }
}

static void the_output_may_lack_the_reduced_axes_and_have_strides(void **state) {
    const reduction r = {{3, {5, 70, 12}}, 2};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    g_autoptr(view) in = view_new(runtime, TYPE(UINT, 32), r.input);
    g_autoptr(view) out = view_new(runtime, TYPE(UINT, 32), (layout){3, {5, 1, 12}, {-2, 0, 11}});
    plugin_array squeezed = out->array;
    squeezed.ndim = 2;
    squeezed.shape = (const int64_t[]){5, 12};
    squeezed.strides = (const int64_t[]){-2, 11};
    ASSERT_OK(plugin_array_reduce(runtime, test_slot(runtime, "chain"), &in->array, 1, &squeezed,
                                  REDUCE_OPTIONS(.axes = &(int32_t){1}, .axis_count = 1), ERROR));
    for (int64_t i = 0; i < count_of(&r.input); i++) {
        const guint32 x = AT(guint32, in, &r.input, i);
        guint32 *total = view_at(out, &r.input, i);
        *total = reduced_index(&r, i) ? chain(*total, x) : x;
    }
    view_check(out, 0);
}

static void no_elements_give_the_initial_value(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    g_autoptr(view) in = view_new(runtime, TYPE(UINT, 32), (layout){2, {0, 300}});
    g_autoptr(view) out = view_new(runtime, TYPE(UINT, 32), (layout){1, {300}});
    const plugin_array initial = SCALAR(TYPE(INT, 64), &(gint64){42});
    ASSERT_OK(plugin_array_reduce(
        runtime, test_slot(runtime, "chain"), &in->array, 1, &out->array,
        REDUCE_OPTIONS(.axes = &(int32_t){0}, .axis_count = 1, .initial = &initial), ERROR));
    for (int64_t i = 0; i < 300; i++)
        AT(guint32, out, &out->layout, i) = 42;
    view_check(out, 0);
}

static void a_transform_takes_several_inputs(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    for (int32_t axis = 0; axis < 2; axis++) {
        const reduction r = {{2, {90, 400}}, 1U << axis};
        g_autoptr(view) matrix = view_new(runtime, TYPE(UINT, 32), r.input);
        g_autoptr(view) column = view_new(runtime, TYPE(UINT, 32), (layout){2, {90, 1}});
        g_autoptr(view) out = view_new(runtime, TYPE(UINT, 32), kept_of(&r));
        ASSERT_OK(plugin_array_reduce(runtime, test_slot(runtime, "chain"),
                                      ARRAYS(column->array, matrix->array), &out->array,
                                      REDUCE_OPTIONS(.transform = test_slot(runtime, "weigh"),
                                                     .axes = &axis, .axis_count = 1),
                                      ERROR));
        for (int64_t i = 0; i < count_of(&r.input); i++) {
            const guint32 x =
                3 * AT(guint32, column, &r.input, i) + 5 * AT(guint32, matrix, &r.input, i);
            guint32 *total = view_at(out, &r.input, i);
            *total = reduced_index(&r, i) ? chain(*total, x) : x;
        }
        view_check(out, (size_t)axis);
    }
}

typedef struct best {
    float value;
    gint64 index;
} best;

static void argmax_finds_the_first_of_the_largest(void **state) {
    static const reduction cases[] = {{{1, {70001}}, 1}, {{2, {9, 1100}}, 2}, {{2, {2100, 36}}, 1}};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "argmax.cu");
    for (size_t n = 0; n < G_N_ELEMENTS(cases); n++) {
        const reduction *r = &cases[n];
        g_autoptr(view) in = view_new(runtime, TYPE(FLOAT, 32), r->input);
        g_autoptr(view) out = view_new(runtime, STRUCT(best), kept_of(r));
        g_autoptr(view) expected = view_new(runtime, STRUCT(best), kept_of(r));
        for (int64_t i = 0; i < count_of(&r->input); i++) {
            const best here = {(float)(AT(guint32, in, &r->input, i) % 999), reduced_index(r, i)};
            best *so_far = view_at(expected, &r->input, i);
            *so_far = !here.index || here.value > so_far->value ? here : *so_far;
            AT(float, in, &r->input, i) = here.value;
        }
        view_upload(in);
        int32_t axes[MOST_AXES];
        const size_t count = list_axes(r, axes);
        ASSERT_OK(plugin_array_reduce(runtime, test_slot(runtime, "better"), &in->array, 1,
                                      &out->array,
                                      REDUCE_OPTIONS(.transform = test_slot(runtime, "candidate"),
                                                     .axes = axes, .axis_count = count),
                                      ERROR));
        view_download(out);
        for (int64_t i = 0; i < count_of(&out->layout); i++) {
            const best *found = view_at(out, &out->layout, i);
            ASSERT_EQUAL(found->value, AT(best, expected, &out->layout, i).value);
            assert_int_equal(found->index, AT(best, expected, &out->layout, i).index);
        }
    }
}

static void bytes_are_folded_by_reference(void **state) {
    const layout whole = {1, {20011}};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    g_autoptr(view) in = view_new(runtime, TYPE(UINT, 8), whole);
    g_autoptr(view) out = view_new(runtime, TYPE(UINT, 8), (layout){0});
    ASSERT_OK(plugin_array_reduce(runtime, test_slot(runtime, "add_bytes"), &in->array, 1,
                                  &out->array, NULL, ERROR));
    guint8 *total = view_at(out, &whole, 0);
    *total = 0;
    for (int64_t i = 0; i < count_of(&whole); i++)
        *total += AT(guint8, in, &whole, i);
    view_check(out, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(any_layout_is_folded_in_order),
        TEST(the_output_may_lack_the_reduced_axes_and_have_strides),
        TEST(no_elements_give_the_initial_value),
        TEST(a_transform_takes_several_inputs),
        TEST(argmax_finds_the_first_of_the_largest),
        TEST(bytes_are_folded_by_reference),
    };
    return RUN_TESTS(tests);
}
