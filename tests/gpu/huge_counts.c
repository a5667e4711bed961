// The library's kernels on more than 2^32 elements: in place in one buffer, checked on the device.
#include "gpu.h"

enum { PERIOD = 1021, MODULUS = 65521, BLOCKS = 2048, THREADS = 256 };

typedef struct huge {
    plugin_runtime *runtime;
    const char *type;
    size_t count;
    void *data;
} huge;

static const char *for_type(const huge *h, const char *name) {
    g_autofree char *instance = g_strdup_printf("%s<%s>", name, h->type);
    return g_intern_string(instance);
}

static huge fill(void **state, const char *type, size_t element_size) {
    huge h = {test_runtime(state), type, test_amount(((size_t)1 << 32) + 12345, 12345), NULL};
    size_t available = 0, total = 0;
    ASSERT_CUDA(cudaMemGetInfo(&available, &total));
    if (total < h.count * element_size / 2 * 3)
        skip();
    test_load_folder(h.runtime, "huge");
    ASSERT_OK(plugin_allocate(h.runtime, h.count * element_size, &h.data, ERROR));
    ASSERT_OK(test_launch(test_kernel(h.runtime, for_type(&h, "fill")), BLOCKS, THREADS, NULL,
                          ARGUMENTS(&h.data, &h.count), ERROR));
    return h;
}

static void expect_line(huge *h, unsigned slope, unsigned offset) {
    uint64_t wrong = 0;
    uint64_t *counter = test_upload(h->runtime, &wrong, sizeof wrong);
    ASSERT_OK(test_launch(test_kernel(h->runtime, for_type(h, "count_wrong")), BLOCKS, THREADS,
                          NULL, ARGUMENTS(&h->data, &h->count, &slope, &offset, &counter), ERROR));
    test_download(h->runtime, &wrong, counter, sizeof wrong);
    plugin_free(h->runtime, counter);
    assert_int_equal(wrong, 0);
}

// The sum of 5 and of each i % PERIOD, modulo MODULUS.
static double expected_sum(size_t count) {
    const size_t rest = count % PERIOD;
    return (double)((5 + count / PERIOD * (PERIOD * (PERIOD - 1) / 2) + rest * (rest - 1) / 2) %
                    MODULUS);
}

// The buffer is its own list of slots: element i names an instance that returns i % PERIOD.
static void map_each_in_place(huge *h) {
    plugin_transaction *transaction = plugin_transaction_new(h->runtime);
    char name[16], value[16];
    for (int i = 0; i < PERIOD; i++) {
        g_snprintf(name, sizeof name, "fixed%d", i);
        g_snprintf(value, sizeof value, "%d", i);
        ASSERT_OK(plugin_transaction_instantiate(transaction, name, "fixed",
                                                 PLUGIN_PAIRS({"value", value}), ERROR));
    }
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    plugin_slot slots[PERIOD];
    for (int i = 0; i < PERIOD; i++) {
        g_snprintf(name, sizeof name, "fixed%d", i);
        slots[i] = test_slot(h->runtime, name);
    }
    plugin_slot *list = test_upload(h->runtime, slots, sizeof slots);
    ASSERT_OK(test_launch(test_kernel(h->runtime, "fill_slots"), BLOCKS, THREADS, NULL,
                          ARGUMENTS(&h->data, &h->count, &list), ERROR));
    ASSERT_OK(plugin_map_each(h->runtime, h->data, h->data, h->data, h->count, NULL, ERROR));
    expect_line(h, 1, 0);
    plugin_free(h->runtime, list);
}

static void floats_past_two_to_the_32(void **state) {
    huge h = fill(state, "float", sizeof(float));
    const plugin_slot next = test_slot(h.runtime, "next<float>");
    const plugin_slot add = test_slot(h.runtime, "add<float>");
    float *sum = test_mapped(sizeof *sum);
    ASSERT_OK(plugin_reduce(h.runtime, add, 5, h.data, sum, h.count, NULL, ERROR));
    ASSERT_OK(plugin_map(h.runtime, next, h.data, h.data, h.count, NULL, ERROR));
    expect_line(&h, 1, 1);
    ASSERT_EQUAL(*sum, expected_sum(h.count));
    ASSERT_OK(plugin_zip(h.runtime, add, h.data, h.data, h.data, h.count, NULL, ERROR));
    expect_line(&h, 2, 2);
    map_each_in_place(&h);
    plugin_free(h.runtime, h.data);
}

static void doubles_past_two_to_the_32(void **state) {
    huge h = fill(state, "double", sizeof(double));
    const plugin_slot next = test_slot(h.runtime, "next<double>");
    const plugin_slot add = test_slot(h.runtime, "add<double>");
    double *sum = test_mapped(sizeof *sum);
    ASSERT_OK(plugin_reduce_double(h.runtime, add, 5, h.data, sum, h.count, NULL, ERROR));
    ASSERT_OK(plugin_map_double(h.runtime, next, h.data, h.data, h.count, NULL, ERROR));
    expect_line(&h, 1, 1);
    ASSERT_EQUAL(*sum, expected_sum(h.count));
    ASSERT_OK(plugin_zip_double(h.runtime, add, h.data, h.data, h.data, h.count, NULL, ERROR));
    expect_line(&h, 2, 2);
    plugin_free(h.runtime, h.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(floats_past_two_to_the_32),
        TEST(doubles_past_two_to_the_32),
    };
    return RUN_TESTS(tests);
}
