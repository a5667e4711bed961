// Reading what nvcc made of tests/fuzz/code/inputs/seed.cu.
#include "expect.h"

#include "base/error.h"
#include "base/file.h"
#include "process/wire.h"
#include "toolchain/object.h"

static GBytes *read_seed(void) {
    const char *path = test_source_path("tests/fuzz/code/corpus/fuzz-cubin", "seed.cubin");
    GBytes *bytes = gp_read_file(path, G_MAXINT, NULL);
    assert_non_null(bytes);
    return bytes;
}

UNIT_TEST(records_describe_the_object) {
    g_autoptr(GBytes) bytes = read_seed();
    g_auto(GVariantDict) message = G_VARIANT_DICT_INIT(NULL);
    gp_put_bytes(&message, "output", bytes);
    g_autoptr(GVariant) entry = gp_message_end(&message);
    g_autoptr(gp_object) object = gp_object_new(entry, NULL, NULL);
    assert_non_null(object);

    const gp_export *decay = gp_object_export(object, "decay");
    assert_string_equal(decay->interface, "float(float)");
    assert_true(decay->registers > 0 && !decay->recursive);
    assert_string_equal(g_array_index(decay->parameters->fields, gp_field, 0).name, "rate");
    assert_memory_equal(g_bytes_get_data(decay->parameters->defaults, NULL), &(float){0.5F},
                        sizeof(float));

    assert_int_equal(object->variables->len, 1);
    const gp_variable *calls = gp_object_variable(object, "calls");
    const int initial[] = {3, 4};
    assert_true(calls->keep);
    assert_int_equal(calls->shape.count, 2);
    assert_string_equal(calls->shape.element, "int");
    assert_memory_equal(calls->initial, initial, sizeof initial);

    assert_int_equal(object->kernels->len, 1);
    assert_string_equal(g_array_index(object->kernels, gp_kernel_name, 0).full, "step(int*)");
}

UNIT_TEST(every_truncation_is_refused) {
    g_autoptr(GBytes) bytes = read_seed();
    for (size_t size = 0; size < g_bytes_get_size(bytes); size++) {
        g_autoptr(GBytes) start = g_bytes_new(g_bytes_get_data(bytes, NULL), size);
        g_autoptr(GError) error = NULL;
        assert_null(gp_cubin_read(start, &error));
        assert_int_equal(gp_error_status(error), PLUGIN_ERROR_SOURCE);
    }
}

UNIT_TEST(a_host_program_is_no_cubin) {
    g_autoptr(GBytes) bytes = gp_read_file("/proc/self/exe", G_MAXINT, NULL);
    assert_non_null(bytes);
    assert_null(gp_cubin_read(bytes, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_describe_the_object),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(a_host_program_is_no_cubin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
