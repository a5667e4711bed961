// The library's own kernels, for any count and alignment, and in place. Operations run side by side
// in one arena and are mirrored on the host; comparing the whole arena also finds stray writes.
#include "inputs.h"

enum { ALIGNMENTS = 4 }; // elements in 16 bytes, at most

static const size_t counts[] = {0, 1, 2, 3, 4, 7, 8, 9, 31, 33, 255, 1023, 2048, 2049, 8195};

typedef struct arena {
    plugin_runtime *runtime;
    bool wide; // doubles, not floats
    size_t count, stride, regions, used;
    double *mirror;
    char *device;
} arena;

static size_t element_size(const arena *a) {
    return a->wide ? sizeof(double) : sizeof(float);
}

static void *at(const arena *a, size_t index) {
    return a->device + index * element_size(a);
}

static plugin_slot function(const arena *a, const char *name) {
    g_autofree char *instance = g_strdup_printf("%s<%s>", name, a->wide ? "double" : "float");
    return test_slot(a->runtime, instance);
}

static arena make_arena(plugin_runtime *runtime, bool wide, size_t count, size_t regions) {
    arena a = {runtime, wide, count, (count + 23) / 8 * 8, regions, 0, NULL, NULL};
    const size_t total = a.stride * regions;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)count);
    g_autofree float *narrow = g_new(float, total);
    a.mirror = g_new0(double, total);
    for (size_t i = 0; i < total; i++) {
        a.mirror[i] = 256 * g_rand_int_range(random, 1, 251) + g_rand_int_range(random, 0, 251);
        narrow[i] = (float)a.mirror[i];
    }
    a.device = test_upload(runtime, wide ? (void *)a.mirror : narrow, total * element_size(&a));
    return a;
}

// The index of an unused run of `count` elements that starts `offset` past an aligned address.
static size_t take(arena *a, size_t offset) {
    assert_true(a->used < a->regions);
    return a->used++ * a->stride + 8 + offset;
}

static void compare_and_free(arena *a) {
    const size_t total = a->stride * a->regions;
    g_autofree void *host = g_malloc(total * element_size(a));
    test_download(a->runtime, host, a->device, total * element_size(a));
    for (size_t i = 0; i < total; i++) {
        const double found = a->wide ? ((double *)host)[i] : ((float *)host)[i];
        if (found != a->mirror[i])
            fail_msg("%zu %s: element %zu of region %zu is %g, not %g", a->count,
                     a->wide ? "doubles" : "floats", i % a->stride, i / a->stride, found,
                     a->mirror[i]);
    }
    plugin_free(a->runtime, a->device);
    g_free(a->mirror);
}

static void map(arena *a, size_t input, size_t output) {
    const plugin_slot f = function(a, "triple");
    void *from = at(a, input), *to = at(a, output);
    ASSERT_OK(a->wide ? plugin_map_double(a->runtime, f, from, to, a->count, NULL, ERROR)
                      : plugin_map(a->runtime, f, from, to, a->count, NULL, ERROR));
    for (size_t i = 0; i < a->count; i++)
        a->mirror[output + i] = 3 * a->mirror[input + i] + 1;
}

static void zip(arena *a, size_t left, size_t right, size_t output) {
    const plugin_slot f = function(a, "weigh");
    void *l = at(a, left), *r = at(a, right), *to = at(a, output);
    ASSERT_OK(a->wide ? plugin_zip_double(a->runtime, f, l, r, to, a->count, NULL, ERROR)
                      : plugin_zip(a->runtime, f, l, r, to, a->count, NULL, ERROR));
    for (size_t i = 0; i < a->count; i++)
        a->mirror[output + i] = 2 * a->mirror[left + i] - a->mirror[right + i];
}

static void reduce(arena *a, size_t input, size_t result) {
    enum { SLOPE = 7, OFFSET = 11, INITIAL = 256 * SLOPE + OFFSET };
    const plugin_slot f = function(a, "compose");
    void *from = at(a, input), *to = at(a, result);
    ASSERT_OK(a->wide
                  ? plugin_reduce_double(a->runtime, f, INITIAL, from, to, a->count, NULL, ERROR)
                  : plugin_reduce(a->runtime, f, INITIAL, from, to, a->count, NULL, ERROR));
    int slope = SLOPE, offset = OFFSET;
    for (size_t i = 0; i < a->count; i++) {
        const int next = (int)a->mirror[input + i];
        slope = slope * (next >> 8) % 251;
        offset = (offset * (next >> 8) + (next & 255)) % 251;
    }
    a->mirror[result] = 256 * slope + offset;
}

// `slots` holds "negate" at every third place, and "triple" at the others.
static void map_each(arena *a, const plugin_slot *slots, size_t first, size_t input,
                     size_t output) {
    const plugin_slot *f = slots + first;
    void *from = at(a, input), *to = at(a, output);
    ASSERT_OK(a->wide ? plugin_map_each_double(a->runtime, f, from, to, a->count, NULL, ERROR)
                      : plugin_map_each(a->runtime, f, from, to, a->count, NULL, ERROR));
    for (size_t i = 0; i < a->count; i++) {
        const double x = a->mirror[input + i];
        a->mirror[output + i] = (first + i) % 3 ? 3 * x + 1 : -x;
    }
}

static void every_map(arena *a) {
    for (size_t i = 0; i < ALIGNMENTS; i++) {
        const size_t input = take(a, i);
        for (size_t j = 0; j < ALIGNMENTS; j++)
            map(a, input, take(a, j));
        map(a, input, input);
    }
}

static void every_zip(arena *a) {
    for (size_t i = 0; i < ALIGNMENTS; i++) {
        for (size_t j = 0; j < ALIGNMENTS; j++) {
            const size_t left = take(a, i), right = take(a, j);
            for (size_t k = 0; k < ALIGNMENTS; k++)
                zip(a, left, right, take(a, k));
            zip(a, left, right, left);
            zip(a, left, right, right);
            zip(a, left, left, left);
        }
    }
}

static void every_reduce(arena *a) {
    for (size_t i = 0; i < ALIGNMENTS; i++) {
        const size_t input = take(a, i);
        reduce(a, input, input - 1);
        reduce(a, input, input);
    }
}

static void every_map_each(arena *a) {
    const plugin_slot triple = function(a, "triple"), negate = function(a, "negate");
    g_autofree plugin_slot *host = g_new(plugin_slot, a->stride);
    for (size_t i = 0; i < a->stride; i++)
        host[i] = i % 3 ? triple : negate;
    plugin_slot *slots = test_upload(a->runtime, host, a->stride * sizeof *host);
    for (size_t first = 0; first < ALIGNMENTS; first++) {
        for (size_t i = 0; i < ALIGNMENTS; i++) {
            const size_t input = take(a, i);
            for (size_t j = 0; j < ALIGNMENTS; j++)
                map_each(a, slots, first, input, take(a, j));
            map_each(a, slots, first, input, input);
        }
    }
    ASSERT_OK(plugin_wait(a->runtime, NULL, ERROR));
    plugin_free(a->runtime, slots);
}

static void for_both_types(plugin_runtime *runtime, void (*run)(arena *), size_t count,
                           size_t regions) {
    for (int wide = 0; wide < 2; wide++) {
        arena a = make_arena(runtime, wide, count, regions);
        run(&a);
        compare_and_free(&a);
    }
}

static void for_every_count(plugin_runtime *runtime, void (*run)(arena *), size_t regions) {
    ASSERT_OK(plugin_load(runtime, test_input("arithmetic.cu"), NULL, ERROR));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i += test_amount(1, 2))
        for_both_types(runtime, run, counts[i], regions);
}

static void map_is_right(void **state) {
    for_every_count(test_runtime(state), every_map, 20);
}

static void zip_is_right(void **state) {
    for_every_count(test_runtime(state), every_zip, 96);
}

static void reduce_is_right_and_keeps_the_order(void **state) {
    for_every_count(test_runtime(state), every_reduce, 4);
}

static void map_each_is_right(void **state) {
    for_every_count(test_runtime(state), every_map_each, 80);
}

static void one_of_each(arena *a) {
    const size_t first = take(a, 1), second = take(a, 1);
    reduce(a, first, first - 1);
    map(a, first, second);
    zip(a, first, second, first);
}

static void more_elements_than_a_gpu_has_threads(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_input("arithmetic.cu"), NULL, ERROR));
    for_both_types(runtime, one_of_each, test_amount(3000017, 100003), 2);
}

// It takes the place of the loop that a reduction would use.
static void reduce_is_right_for_a_plugin_with_a_loop_of_its_own(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_input("arithmetic.cu"),
                          LOAD_OPTIONS(.defines = PLUGIN_PAIRS({"OWN_LOOP", NULL})), ERROR));
    for_both_types(runtime, every_reduce, 50021, 4);
}

static void no_elements_need_no_memory(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    test_load_version(runtime, "counter.cu", 1);
    void *none = &none;
    ASSERT_OK(plugin_allocate(runtime, 0, &none, ERROR));
    assert_null(none);
    ASSERT_OK(plugin_map(runtime, test_slot(runtime, "counter"), none, none, 0, NULL, ERROR));
    ASSERT_OK(plugin_map_each(runtime, none, none, none, 0, NULL, ERROR));
    plugin_free(runtime, none);
    ASSERT_EQUAL(test_number(runtime, "calls"), 0);
}

static void the_function_is_called_once_for_each_element(void **state) {
    enum { COUNT = 4099 };
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_input("tally.cu"), NULL, ERROR));
    static const float zeros[COUNT + 1];
    float *data = test_upload(runtime, zeros, sizeof zeros);
    const plugin_slot tally = test_slot(runtime, "tally");
    ASSERT_OK(plugin_map(runtime, tally, data, data, COUNT, NULL, ERROR));
    ASSERT_OK(plugin_map(runtime, tally, data + 1, data + 1, COUNT, NULL, ERROR));
    ASSERT_EQUAL(test_number(runtime, "calls"), 2 * COUNT);
    plugin_free(runtime, data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(map_is_right),
        TEST(zip_is_right),
        TEST(reduce_is_right_and_keeps_the_order),
        TEST(map_each_is_right),
        TEST(more_elements_than_a_gpu_has_threads),
        TEST(reduce_is_right_for_a_plugin_with_a_loop_of_its_own),
        TEST(no_elements_need_no_memory),
        TEST(the_function_is_called_once_for_each_element),
    };
    return RUN_TESTS(tests);
}
