// gpuplug run with functions of any interface: columns of text, and .npy files.
#include "command.h"

#define BEST_DESCR "[('value', '<f4'), ('', '|V4'), ('index', '<i8')]"

static const char functions[] =
    "#include <cuda_fp16.h>\n"
    "struct Best { float value; long index; };\n"
    "union Either { int whole; float real; };\n"
    "__device__ long mix(long a, long b) { return a - b; }\n"
    "__device__ bool split(unsigned char x, bool up, __half &part) { part = x / 10.0f; return !up; "
    "}\n"
    "__device__ __half same(__half x) { return x; }\n"
    "__device__ Best locate(float x, plugin_index i) { return {x, i}; }\n"
    "__device__ long index_of(Best best) { return best.index; }\n"
    "__device__ float sum3(float3 v) { return v.x + v.y + v.z; }\n"
    "__device__ int whole(Either e) { return e.whole; }\n"
    "__device__ int follow(const int *p) { return *p; }\n"
    "PLUGIN_EXPORT(long(long, long), mix);\n"
    "PLUGIN_EXPORT(bool(unsigned char, bool, __half &), split);\n"
    "PLUGIN_EXPORT(__half(__half), same);\n"
    "PLUGIN_EXPORT(Best(float, plugin_index), locate);\n"
    "PLUGIN_EXPORT(long(Best), index_of);\n"
    "PLUGIN_EXPORT(float(float3), sum3);\n"
    "PLUGIN_EXPORT(int(Either), whole);\n"
    "PLUGIN_EXPORT(int(const int *), follow);\n";

// Through a manifest, --function only chooses, so all the cases share one compile.
static const char *manifest(void **state) {
    test_write(*state, "functions.cu", functions);
    test_write(*state, "all.yaml", "version: 1\nplugins: [functions.cu]\n");
    return "all.yaml";
}

#define RUN(status, input, ...)                                                                    \
    GPUPLUG_FED(status, input, "run", manifest(state), DEVICE, "--function", __VA_ARGS__)

// A file of version 1, with a header of 128 bytes in all. The caller frees it.
static GString *npy(const char *descr, const char *order, const char *shape, const void *data,
                    size_t size) {
    GString *file = g_string_new_len("\x93NUMPY\1\0\x76\0", 10);
    g_autofree char *header =
        g_strdup_printf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }", descr, order, shape);
    g_string_append_printf(file, "%-117s\n", header);
    return g_string_append_len(file, data, (gssize)size);
}

// It takes `file`.
static void save(void **state, const char *name, GString *file) {
    assert_true(
        g_file_set_contents(test_write(*state, name, ""), file->str, (gssize)file->len, NULL));
    g_string_free(file, TRUE);
}

static void each_argument_has_a_column(void **state) {
    assert_string_equal(RUN(0, "9223372036854775807 2\n\n# a note\n1.2e1\t-3\n", "mix").out,
                        "9223372036854775805\n15\n");
    assert_string_equal(RUN(0, "\ufeff5,2\r\n\"7\",\"1\"\r\n", "mix").out, "3\n6\n");
    assert_string_equal(RUN(0, "", "mix", "--values", "5,2; 7,1").out, "3\n6\n");
    assert_string_equal(RUN(0, "1 True\n255 0\n", "split").out, "false 0.1\ntrue 25.5\n");
    assert_string_equal(RUN(0, "65504 6e-8 -0 nan 1.001", "same").out,
                        "65500\n6e-08\n-0\nnan\n1.001\n");
}

static void a_struct_has_a_column_for_each_member(void **state) {
    assert_string_equal(RUN(0, "0.5 2", "locate").out, "0.5 0\n2 1\n");
    assert_string_equal(RUN(0, "1 2 4\n", "sum3").out, "7\n");
}

static void bad_text_gives_no_result(void **state) {
    const char *const cases[][3] = {
        {"mix", "1 2\n3\n4 5 6\n", "line 2: 'functions/mix' is a long(long, long), which takes 2"},
        {"mix", "1,5 2,5\n", "and not 4"},
        {"mix", "", "the input has none"},
        {"mix", "1 2\n3 0.5\n", "line 2: '0.5' is not a whole number"},
        {"mix", "9223372036854775808 0\n", "a signed integer of 64 bits"},
        {"split", "-1 true\n", "an unsigned integer of 8 bits"},
        {"split", "1 2\n", "'2' is not a bool"},
        {"same", "70000\n", "too large for a half"},
        {"whole", "1\n", "use --input"},
        {"follow", "1\n", "a pointer cannot come from text"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const command_result result = RUN(1, cases[i][1], cases[i][0]);
        assert_string_equal(result.out, "");
        ASSERT_CONTAINS(result.err, cases[i][2]);
    }
    ASSERT_CONTAINS(RUN(1, "", "mix", "--values", "1,2,3,4").err, "put ';' between rows");
}

static void files_are_broadcast_in_either_order(void **state) {
    const int64_t by_column[] = {10, 40, 20, 50, 30, 60};
    const int64_t row[] = {1, 2, 3};
    const int64_t differences[] = {9, 18, 27, 39, 48, 57};
    save(state, "a.npy", npy("'<i8'", "True", "(2, 3)", by_column, sizeof by_column));
    save(state, "b.npy", npy("'<i8'", "False", "(3,)", row, sizeof row));
    const char *path = test_write(*state, "c.npy", "");
    assert_string_equal(
        RUN(0, "", "mix", "--input", "a.npy", "--input", "b.npy", "--output", "c.npy").out, "");
    g_autoptr(GString) expected = npy("'<i8'", "False", "(2, 3)", differences, sizeof differences);
    g_autofree char *written = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &written, &size, NULL));
    assert_int_equal(size, expected->len);
    assert_memory_equal(written, expected->str, size);
}

static void files_hold_structs(void **state) {
    const struct {
        float value, padding;
        int64_t index;
    } best = {1, 0, 42};
    save(state, "one.npy", npy(BEST_DESCR, "False", "()", &best, sizeof best));
    assert_string_equal(RUN(0, "", "index_of", "--input", "one.npy").out, "42\n");
    RUN(0, "5 6 7", "locate", "--output", "three.npy");
    assert_string_equal(RUN(0, "", "index_of", "--input", "three.npy").out, "0\n1\n2\n");
    const float vectors[] = {1, 2, 4, 8, 16, 32};
    save(state, "vectors.npy", npy("'<f4'", "False", "(2, 3)", vectors, sizeof vectors));
    assert_string_equal(RUN(0, "", "sum3", "--input", "vectors.npy").out, "7\n56\n");
}

static void bad_files_are_refused(void **state) {
    const char *const cases[][3] = {
        {"'<f8'", "(1,)", "holds '<f8', but its argument is a float, which is '<f4'"},
        {"'>f4'", "(2,)", "holds '>f4'"},
        {"'<f4'", "(3,)", "8 bytes of data, fewer than"},
        {"'<f4'", "(1,)", "more than"},
        {"'<f4'", "(4611686018427387906,)", "fewer than"},
        {"'<f4'", "(-2,)", "damaged shape"},
        {"None", "(2,)", "damaged header"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        save(state, "bad.npy", npy(cases[i][0], "False", cases[i][1], &(double){0}, 8));
        ASSERT_CONTAINS(RUN(1, "", "locate", "--input", "bad.npy").err, cases[i][2]);
    }
    save(state, "bad.npy", g_string_truncate(npy("'<f4'", "False", "()", "", 0), 9));
    ASSERT_CONTAINS(RUN(1, "", "locate", "--input", "bad.npy").err, "ends inside its header");
    ASSERT_CONTAINS(RUN(1, "", "locate", "--input", "all.yaml").err, "is not a .npy file");
    ASSERT_CONTAINS(RUN(1, "", "locate", "--input", "absent.npy").err, "absent.npy");
    ASSERT_CONTAINS(RUN(1, "1", "locate", "--output", "absent/out.npy").err, "cannot write");
    ASSERT_CONTAINS(RUN(2, "", "mix", "--input", "bad.npy").err, "needs 2 of --input, and not 1");
    ASSERT_CONTAINS(RUN(2, "", "same", "--input", "bad.npy", "--values", "1").err, "not both");
}

static void a_plain_function_is_chosen_ahead_of_others(void **state) {
    ASSERT_CONTAINS(GPUPLUG(2, "run", manifest(state), DEVICE).err, "mix: long(long, long)");
    test_write(*state, "twice.cu", "__device__ float twice(float x) { return 2 * x; }\n");
    assert_string_equal(GPUPLUG_FED(0, "4", "run", "all.yaml", "twice.cu", DEVICE).out, "8\n");
}

int main(void) {
    test_begin();
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(each_argument_has_a_column),
        TEST_WITHOUT_RUNTIME(a_struct_has_a_column_for_each_member),
        TEST_WITHOUT_RUNTIME(bad_text_gives_no_result),
        TEST_WITHOUT_RUNTIME(files_are_broadcast_in_either_order),
        TEST_WITHOUT_RUNTIME(files_hold_structs),
        TEST_WITHOUT_RUNTIME(bad_files_are_refused),
        TEST_WITHOUT_RUNTIME(a_plain_function_is_chosen_ahead_of_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
