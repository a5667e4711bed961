// What is wrong with a call is named, and nothing is written.
#include "views.h"

#define REFUSED(call, ...) ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT, call, __VA_ARGS__)
#define SHAPE(...) ((const int64_t[]){__VA_ARGS__})

typedef struct scene {
    plugin_runtime *runtime;
    view *in, *out; // each has the shape (4, 6)
} scene;

static scene open_scene(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "integers.cu");
    return (scene){runtime, view_new(runtime, TYPE(UINT, 32), (layout){2, {4, 6}}),
                   view_new(runtime, TYPE(UINT, 32), (layout){2, {4, 6}})};
}

static void close_scene(const scene *s) {
    view_check(s->out, 0);
    view_free(s->in);
    view_free(s->out);
}

static plugin_status weigh(const scene *s, plugin_array second, plugin_array out) {
    return plugin_array_map(s->runtime, test_slot(s->runtime, "weigh"),
                            ARRAYS(s->in->array, second), &out, 1, NULL, ERROR);
}

static plugin_array reshaped(plugin_array array, int32_t ndim, const int64_t *shape,
                             const int64_t *strides) {
    array.ndim = ndim;
    array.shape = shape;
    array.strides = strides;
    return array;
}

static void a_wrong_type_or_device(void **state) {
    const scene s = open_scene(state);
    plugin_array wrong = s.in->array;
    wrong.type = TYPE(INT, 32);
    REFUSED(weigh(&s, wrong, s.out->array),
            "input 2 of 'integers/weigh' is int32, but must be uint32 (unsigned)");
    wrong.type = (plugin_array_type){PLUGIN_TYPE_UINT, 32, 2};
    REFUSED(weigh(&s, s.in->array, wrong), "output 1 of 'integers/weigh' is 2 x uint32");
    wrong.type = (plugin_array_type){77, 0, 1};
    REFUSED(weigh(&s, wrong, s.out->array), "DLPack's type 77");
    wrong = s.in->array;
    wrong.device = (plugin_array_device){PLUGIN_MEMORY_GPU, 7};
    REFUSED(weigh(&s, wrong, s.out->array), "input 2", "is on GPU 7, but the runtime runs on");
    wrong.device.memory = test_on_gpu() ? PLUGIN_MEMORY_HOST : 10;
    REFUSED(weigh(&s, wrong, s.out->array), test_on_gpu() ? "is on the host" : "device type 10");

    REFUSED(weigh(&s, SCALAR(TYPE(INT, 64), &(gint64){-1}), s.out->array),
            "is -1, which uint32 (unsigned) cannot hold");
    REFUSED(weigh(&s, SCALAR(TYPE(FLOAT, 64), &(double){2.5}), s.out->array), "is 2.5, which");
    REFUSED(weigh(&s, SCALAR(TYPE(COMPLEX, 64), ((float[]){1, 0})), s.out->array), "is complex64");
    close_scene(&s);
}

static void a_wrong_shape_or_address(void **state) {
    const scene s = open_scene(state);
    const plugin_array in = s.in->array;
    const plugin_array out = s.out->array;
    REFUSED(weigh(&s, reshaped(in, 1, SHAPE(4), NULL), out), "input 2",
            "has the shape (4), which does not broadcast to the output's (4, 6)");
    REFUSED(weigh(&s, in, reshaped(out, 1, SHAPE(6), NULL)), "input 1", "the output's (6)");
    REFUSED(weigh(&s, reshaped(in, 33, SHAPE(1), NULL), out), "has 33 axes");
    REFUSED(weigh(&s, reshaped(in, 1, NULL, NULL), out), "its shape is NULL");
    REFUSED(weigh(&s, reshaped(in, 1, SHAPE(-6), NULL), out), "negative");
    REFUSED(weigh(&s, reshaped(in, 2, SHAPE(INT64_MAX, 4), NULL), out), "too large");
    REFUSED(weigh(&s, reshaped(in, 1, SHAPE(6), SHAPE(INT64_MIN)), out), "too large");
    REFUSED(weigh(&s, in, reshaped(out, 2, SHAPE(4, 6), SHAPE(0, 1))), "stride 0 on axis 0");
    REFUSED(weigh(&s, reshaped(out, 2, SHAPE(4, 6), SHAPE(1, 4)), out),
            "output 1 of 'integers/weigh' overlaps input 2, and has another layout");
    plugin_array wrong = in;
    wrong.byte_offset += 2;
    REFUSED(weigh(&s, wrong, out), "is not aligned to the 4 bytes that unsigned needs");
    wrong.data = NULL;
    REFUSED(weigh(&s, wrong, out), "its data is NULL");
    REFUSED(
        plugin_array_map(s.runtime, test_slot(s.runtime, "weigh"), &in, 1, &out, 1, NULL, ERROR),
        "is a unsigned(unsigned, unsigned), which has 2 inputs, not 1");
    REFUSED(plugin_array_map(s.runtime, 0, &in, 1, &out, 1, NULL, ERROR), "slot 0");
    REFUSED(plugin_array_map(s.runtime, 999, &in, 1, &out, 1, NULL, ERROR), "does not exist");
    close_scene(&s);
}

static plugin_status reduce(const scene *s, const char *function, plugin_array in, plugin_array out,
                            const plugin_array_reduce_options *options) {
    return plugin_array_reduce(s->runtime, test_slot(s->runtime, function), &in, 1, &out, options,
                               ERROR);
}

static void a_wrong_reduction(void **state) {
    const scene s = open_scene(state);
    const plugin_array in = s.in->array;
    const plugin_array one = reshaped(s.out->array, 0, NULL, NULL);
    REFUSED(reduce(&s, "locate", in, one, NULL), "a reduction needs a T(T, T)");
    REFUSED(reduce(&s, "add", in, one, NULL), "input 1 of 'integers/add' is uint32");
    REFUSED(reduce(&s, "add", in, one, REDUCE_OPTIONS(.transform = test_slot(s.runtime, "locate"))),
            "the transform 'integers/locate'", "must return the float");
    REFUSED(reduce(&s, "chain", in, s.out->array, NULL),
            "the output of 'integers/chain' has the shape (4, 6), but the reduction gives ()");
    REFUSED(reduce(&s, "chain", in, one, REDUCE_OPTIONS(.axes = &(int32_t){-3}, .axis_count = 1)),
            "axis -3, since the input has 2 axes");
    REFUSED(
        reduce(&s, "chain", in, one, REDUCE_OPTIONS(.axes = (int32_t[]){1, -1}, .axis_count = 2)),
        "given twice");
    REFUSED(reduce(&s, "chain", in, one, REDUCE_OPTIONS(.axis_count = 1)), "'axes' is NULL");
    REFUSED(reduce(&s, "chain", reshaped(in, 1, SHAPE(0), NULL), one, NULL),
            "needs an initial value");
    REFUSED(reduce(&s, "chain", in, one, REDUCE_OPTIONS(.initial = &in)), "must be a scalar");
    REFUSED(reduce(&s, "chain", s.out->array, one, NULL), "overlaps input 1");
    close_scene(&s);
}

static void a_function_that_takes_no_arrays(void **state) {
    static const struct {
        const char *name;
        plugin_status status;
        const char *words;
    } cases[] = {
        {"copies", PLUGIN_ERROR_UNSUPPORTED, "its argument 2, Counted, is not plain data"},
        {"peek", PLUGIN_ERROR_UNSUPPORTED, "const Hidden&, is not plain data"},
        {"first", PLUGIN_ERROR_UNSUPPORTED, "has 320 bytes, and an element may have 256"},
        {"same", PLUGIN_ERROR_UNSUPPORTED, "its result, int&, is a reference"},
        {"consume", PLUGIN_ERROR_UNSUPPORTED, "is an rvalue reference"},
        {"silent", PLUGIN_ERROR_ARGUMENT, "it has no output"},
        {"kernel", PLUGIN_ERROR_ARGUMENT, "it is not a device function"},
    };
    plugin_runtime *runtime = test_runtime(state);
    load_input(runtime, "unfit.cu");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const plugin_array_signature *signature = NULL;
        ASSERT_FAILS(cases[i].status,
                     plugin_array_signature_of(runtime, test_slot(runtime, cases[i].name),
                                               &signature, ERROR),
                     cases[i].name, cases[i].words);
    }
}

static void shapes_broadcast_as_in_numpy(G_GNUC_UNUSED void **state) {
    const plugin_array arrays[] = {{.ndim = 3, .shape = SHAPE(5, 1, 1)},
                                   {.ndim = 2, .shape = SHAPE(0, 1)},
                                   {.ndim = 0},
                                   {.ndim = 1, .shape = SHAPE(3)},
                                   {.ndim = 1, .shape = SHAPE(4)}};
    int32_t ndim = 0;
    int64_t shape[PLUGIN_MAX_AXES];
    ASSERT_OK(plugin_array_broadcast(arrays, 4, &ndim, shape, ERROR));
    assert_int_equal(ndim, 3);
    assert_memory_equal(shape, SHAPE(5, 0, 3), 3 * sizeof *shape);
    REFUSED(plugin_array_broadcast(arrays, 5, &ndim, shape, ERROR),
            "array 5 has the shape (4), which does not broadcast with (5, 0, 3)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_wrong_type_or_device),
        TEST(a_wrong_shape_or_address),
        TEST(a_wrong_reduction),
        TEST(a_function_that_takes_no_arrays),
        TEST_WITHOUT_RUNTIME(shapes_broadcast_as_in_numpy),
    };
    return RUN_TESTS(tests);
}
