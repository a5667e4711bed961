// What operations on arrays do only on a GPU: run inlined, at sizes that fill it, and in graphs.
#include "gpu.h"
#include "views.h"

static guint32 chain(guint32 first, guint32 second) {
    const guint32 factor = second >> 16 | 1;
    return (first >> 16 | 1) * factor << 16 | (factor * first + second) % 65536;
}

// Has `expected` hold what reducing a matrix gives: along an axis, or with 2 along both.
static void fold_on_host(const view *in, int32_t axis, const view *expected) {
    const int64_t columns = in->layout.shape[1];
    const guint32 *x = view_at(in, &in->layout, 0);
    guint32 *totals = view_at(expected, &in->layout, 0);
    for (int64_t i = 0; i < count_of(&in->layout); i++) {
        guint32 *total = &totals[axis == 0 ? i % columns : axis == 1 ? i / columns : 0];
        const bool first = axis == 0 ? i < columns : axis == 1 ? i % columns == 0 : i == 0;
        *total = first ? x[i] : chain(*total, x[i]);
    }
}

static view *output_for(const view *in, int32_t axis) {
    const int64_t *shape = in->layout.shape;
    return view_new(in->runtime, TYPE(UINT, 32),
                    (layout){2, {axis == 1 ? shape[0] : 1, axis == 0 ? shape[1] : 1}});
}

static plugin_status fold(const view *in, int32_t axis, const view *out, cudaStream_t stream) {
    return plugin_array_reduce(
        in->runtime, test_slot(in->runtime, "chain"), &in->array, 1, &out->array,
        REDUCE_OPTIONS(.stream = stream, .axes = axis < 2 ? &axis : NULL, .axis_count = axis < 2),
        ERROR);
}

static void large_reductions_are_right_in_both_forms(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    g_autoptr(view) in =
        view_new(runtime, TYPE(UINT, 32), (layout){2, {(int64_t)test_amount(4099, 67), 8204}});
    for (size_t n = 0; n < 6; n++) {
        const int32_t axis = (int32_t)n / 2;
        g_autoptr(view) out = output_for(in, axis);
        ASSERT_OK(fold(in, axis, out, NULL));
        fold_on_host(in, axis, out);
        view_check(out, n);
        ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    }
}

static void a_large_transposed_map_is_right_in_both_forms(void **state) {
    const layout whole = {2, {(int64_t)test_amount(1031, 67), 2053}};
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    g_autoptr(view) a = view_new(runtime, TYPE(UINT, 32), whole);
    g_autoptr(view) b =
        view_new(runtime, TYPE(UINT, 32), (layout){2, {whole.shape[0], 2053}, {1, whole.shape[0]}});
    for (size_t n = 0; n < 2; n++) {
        g_autoptr(view) out = view_new(runtime, TYPE(UINT, 32), whole);
        ASSERT_OK(plugin_array_map(runtime, test_slot(runtime, "weigh"), ARRAYS(a->array, b->array),
                                   &out->array, 1, NULL, ERROR));
        for (int64_t i = 0; i < count_of(&whole); i++)
            AT(guint32, out, &whole, i) =
                3 * AT(guint32, a, &whole, i) + 5 * AT(guint32, b, &whole, i);
        view_check(out, n);
        ASSERT_OK(plugin_wait_inlined(runtime, ERROR));
    }
}

static void the_index_passes_2_to_the_32(void **state) {
    enum { LOOKED_AT = 5000 };
    const int64_t count = (INT64_C(1) << 32) + LOOKED_AT / 2 + 1;
    test_skip_under_sanitizer();
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    plugin_array out = {NULL, plugin_array_device_of(runtime), 1, TYPE(UINT, 8), &count};
    ASSERT_OK(plugin_allocate(runtime, (size_t)count, &out.data, ERROR));
    ASSERT_OK(
        plugin_array_map(runtime, test_slot(runtime, "count"), NULL, 0, &out, 1, NULL, ERROR));
    guint8 last[LOOKED_AT];
    test_download(runtime, last, (char *)out.data + count - LOOKED_AT, sizeof last);
    for (int i = 0; i < LOOKED_AT; i++)
        assert_int_equal(last[i], (count - LOOKED_AT + i) % 251);

    g_autoptr(view) total = view_new(runtime, TYPE(UINT, 8), (layout){0});
    ASSERT_OK(plugin_array_reduce(runtime, test_slot(runtime, "add_bytes"), &out, 1, &total->array,
                                  NULL, ERROR));
    const int64_t rest = count % 251;
    AT(guint8, total, &total->layout, 0) =
        (guint8)(count / 251 * (250 * 251 / 2) + rest * (rest - 1) / 2);
    view_check(total, 0);
    plugin_free(runtime, out.data);
}

// The kernels are made during the capture, and the reduction has two passes.
static void a_first_call_may_be_captured(void **state) {
    test_skip_under_sanitizer(); // with it, loading a module ends any capture
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    g_autoptr(view) in = view_new(runtime, TYPE(UINT, 32), (layout){2, {300, 1000}});
    g_autoptr(view) out = output_for(in, 2);
    cudaStream_t stream = test_stream();
    ASSERT_CUDA(cudaDeviceSynchronize());
    cudaGraph_t captured = NULL;
    ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK_OK(fold(in, 2, out, stream));
    CHECK_CUDA(cudaStreamEndCapture(stream, &captured));
    ASSERT_CHECKS_PASSED();
    view_check(out, 0);

    plugin_graph *graph = NULL;
    ASSERT_OK(plugin_graph_create(runtime, captured, &graph, ERROR));
    ASSERT_CUDA(cudaGraphDestroy(captured));
    for (size_t n = 1; n < 3; n++) {
        AT(guint32, in, &in->layout, 7) += 12345;
        view_upload(in);
        ASSERT_OK(plugin_graph_launch(graph, stream, ERROR));
        ASSERT_OK(plugin_wait(runtime, stream, ERROR));
        fold_on_host(in, 2, out);
        view_check(out, n);
        test_load_adder(runtime, "unrelated", (int)n); // the graph has to follow
    }
    plugin_graph_destroy(graph);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST(large_reductions_are_right_in_both_forms),
        TEST(a_large_transposed_map_is_right_in_both_forms),
        TEST(the_index_passes_2_to_the_32),
        TEST(a_first_call_may_be_captured),
    };
    return RUN_TESTS_PAST_FAULTS(tests, argc, argv);
}
