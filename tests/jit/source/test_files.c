// Files as people name and save them, and the options that change how they are compiled.
#include "cases.h"

#include <float.h>
#include <unistd.h>

#define BOM "\xef\xbb\xbf"

static void assert_gives(const test_fixture *fixture, const char *name, float x, float expected) {
    const float found = test_apply(fixture->runtime, name, x);
    if (found != expected)
        fail_msg("%s(%.9g) gave %.9g, not %.9g", name, x, found, expected);
}

static void file_names_need_not_be_identifiers(void **state) {
    test_fixture *fixture = *state;
    const char *const stems[] = {"2x",         "soft-plus",   "my filter.v2", "größe",
                                 "say \"hi\"", "back\\slash", "$(x);%s'#*?",  "float"};
    plugin_transaction *transaction = plugin_transaction_new(fixture->runtime);
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
        g_autofree char *header = g_strdup_printf("in %s/gain.h", stems[i]);
        g_autofree char *gain = g_strdup_printf("#define GAIN %zu\n", i + 1);
        g_autofree char *source = g_strdup_printf("in %s/%s.cu", stems[i], stems[i]);
        test_write(fixture, header, gain);
        const char *path = test_write(fixture, source,
                                      "#include \"gain.h\"\n"
                                      "__device__ float scale(float x) { return x * GAIN; }\n"
                                      "PLUGIN_EXPORT(float(float), scale);\n");
        ASSERT_OK(plugin_transaction_load(transaction, path, NULL, NULL, ERROR));
    }
    ASSERT_OK(plugin_transaction_commit(transaction, ERROR));
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
        g_autofree char *name = g_strconcat(stems[i], "/scale", NULL);
        assert_gives(fixture, name, 2, 2 * (float)(i + 1));
    }
}

static void a_name_that_cannot_be_a_function_asks_for_an_export(void **state) {
    test_fixture *fixture = *state;
    const char *path =
        test_write(fixture, "2x.cu", "__device__ float twice(float x) { return 2 * x; }\n");
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load(fixture->runtime, path, NULL, ERROR), "2x.cu",
                 "PLUGIN_EXPORT");
}

static void headers_may_have_a_bom_and_crlf(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "sub/inner.h", BOM "#pragma once\r\nconstexpr float offset = \\\r\n 3;");
    test_write(fixture, "sub/outer.h", BOM "#include \"inner.h\"\r\n// Latin-1: \xb5V\r\n");
    const char *path = test_write(fixture, "shift.cu",
                                  BOM "#include \"sub/outer.h\"\r\n#include \"sub/inner.h\"\r\n"
                                      "__device__ float shift(float x) { return x + offset; }\r\n");
    ASSERT_OK(plugin_load(fixture->runtime, path, NULL, ERROR));
    assert_gives(fixture, "shift", 2, 5);

    test_write(fixture, "sub/inner.h",
               BOM "#pragma once\r\n\r\nconstexpr float offset = misspelt;\r\n");
    ASSERT_FAILS(PLUGIN_ERROR_SOURCE, plugin_load(fixture->runtime, path, NULL, ERROR), "inner.h:3",
                 "misspelt");
}

static void a_lone_carriage_return_ends_a_line(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "offset.h", "// Volts\rconstexpr float offset = 3;\r");
    const char *source = "__device__ float shift(float x) { // doubled\r x *= 2;\r\n return x; }\r";
    ASSERT_OK(plugin_load_source(fixture->runtime, "shift", source, NULL, ERROR));
    const char *path = test_write(fixture, "lift.cu",
                                  "// Lifts\r#include \"offset.h\"\r"
                                  "__device__ float lift(float x) { return x + offset; }\r");
    ASSERT_OK(plugin_load(fixture->runtime, path, NULL, ERROR));
    assert_gives(fixture, "shift", 2, 4);
    assert_gives(fixture, "lift", 2, 5);
    // The twin's compiler would get it right by itself.
    ASSERT_OK(plugin_load_dispatcher_source(
        fixture->runtime, "kernels",
        "constexpr int g(int x) { // doubled\r x *= 2;\r\n return x; }\nstatic_assert(g(1) == 2);",
        NULL, ERROR));
}

static void dots_lead_out_of_a_links_target(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "real/inner/kept", "");
    test_write(fixture, "real/f.cu", test_adder("f", 1));
    test_write(fixture, "f.cu", test_adder("f", 2));
    assert_int_equal(symlink("real/inner", test_path(fixture, "link")), 0);
    ASSERT_OK(plugin_load(fixture->runtime, test_path(fixture, "link/./../f.cu"), NULL, ERROR));
    assert_gives(fixture, "f", 0, 1);

    // A link that the dots do not leave is still followed when it is swapped.
    const char *current = test_path(fixture, "current");
    for (int version = 1; version <= 2; version++) {
        g_autofree char *release = g_strdup_printf("v%d", version);
        g_autofree char *file = g_strconcat(release, "/g.cu", NULL);
        g_autofree char *sibling = g_strconcat(release, "/conf/kept", NULL);
        test_write(fixture, file, test_adder("g", version));
        test_write(fixture, sibling, "");
        unlink(current);
        assert_int_equal(symlink(release, current), 0);
        ASSERT_OK(
            plugin_load(fixture->runtime, test_path(fixture, "current/conf/../g.cu"), NULL, ERROR));
        assert_gives(fixture, "g", 0, (float)version);
    }
}

static void a_local_header_may_share_a_standard_name(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "math.h", "#include <math.h>\n#define GAIN M_PI\n");
    test_write(fixture, "prelude.cuh", "#define OFFSET 1\n");
    const char *path =
        test_write(fixture, "turn.cu",
                   "#include \"math.h\"\n#include \"prelude.cuh\"\n"
                   "__device__ float turn(float x) { return floor(x * GAIN) + OFFSET; }\n");
    ASSERT_OK(plugin_load(fixture->runtime, path, NULL, ERROR));
    assert_gives(fixture, "turn", 2, 7);
}

static void a_header_may_hold_unused_host_code(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "curve.h",
               "#include <iostream>\n"
               "__host__ __device__ inline float curve(float x) { return x * x * x; }\n"
               "inline void show(float x) { std::cout << curve(x) << std::endl; }\n");
    const char *path = test_write(fixture, "cube.cu",
                                  "#include \"curve.h\"\n"
                                  "__device__ float cube(float x) { return curve(x); }\n");
    ASSERT_OK(plugin_load(fixture->runtime, path, NULL, ERROR));
    assert_gives(fixture, "cube", 2, 8);
}

static void defines_and_include_paths_reach_the_source(void **state) {
    test_fixture *fixture = *state;
    test_write(fixture, "first/base.h", "#define BASE 100\n");
    test_write(fixture, "second/base.h", "#define BASE 200\n");
    test_write(fixture, "second/detail/constants.h", "#define STEP 10\n");
    const char *source = "#include <base.h>\n#include \"detail/constants.h\"\n#include <cmath>\n"
                         "__device__ float sum(float x) {\n"
                         "    return BASE + STEP + FLAG + TWICE(x) + sizeof(TEXT) + int(M_PI);\n"
                         "}\n";
    const plugin_load_options *options = PLUGIN_OPTIONS(
        plugin_load_options,
        .defines = PLUGIN_PAIRS({"FLAG", NULL}, {"TWICE(v)", "(2 * (v))"}, {"TEXT", "\"a, b\""}),
        .include_paths = PLUGIN_STRINGS(test_path(fixture, "first"), test_path(fixture, "second")));
    ASSERT_OK(plugin_load_source(fixture->runtime, "sum", source, options, ERROR));
    assert_gives(fixture, "sum", 2, 100 + 10 + 1 + 4 + 5 + 3);
}

static void the_standard_is_an_option(void **state) {
    const test_fixture *fixture = *state;
    const char *source = "__device__ float year(float x) { return __cplusplus / 100; }";
    ASSERT_OK(plugin_load_source(fixture->runtime, "year", source, NULL, ERROR));
    assert_gives(fixture, "year", 0, 2017);
    ASSERT_OK(plugin_load_source(fixture->runtime, "year", source,
                                 PLUGIN_OPTIONS(plugin_load_options, .standard = "c++20"), ERROR));
    assert_gives(fixture, "year", 0, 2020);
    ASSERT_FAILS(PLUGIN_ERROR_ARGUMENT,
                 plugin_load_source(fixture->runtime, "year", source,
                                    PLUGIN_OPTIONS(plugin_load_options, .standard = "c++11"),
                                    ERROR),
                 "c++17");
}

// It shows as a GPU's flushing of subnormal numbers. The twin must leave the CPU's mode alone.
static void fast_math_is_an_option(void **state) {
    const test_fixture *fixture = *state;
    const char *source = "__device__ float quarter(float x) { return x / 4; }";
    const float subnormal = FLT_MIN / 4;
    ASSERT_OK(plugin_load_source(fixture->runtime, "quarter", source, NULL, ERROR));
    assert_gives(fixture, "quarter", FLT_MIN, subnormal);
    ASSERT_OK(plugin_load_source(fixture->runtime, "quarter", source,
                                 PLUGIN_OPTIONS(plugin_load_options, .fast_math = true), ERROR));
    assert_gives(fixture, "quarter", FLT_MIN, test_device() == PLUGIN_DEVICE_GPU ? 0 : subnormal);
}

// The description of the one function that is loaded, without its texts.
static plugin_slot_info only_function(const test_fixture *fixture) {
    plugin_slot_list *list = NULL;
    ASSERT_OK(plugin_list(fixture->runtime, NULL, &list, ERROR));
    assert_int_equal(list->count, 1);
    const plugin_slot_info info = *list->slots[0];
    plugin_slot_list_free(list);
    return info;
}

static void the_register_cap_is_an_option(void **state) {
    const test_fixture *fixture = *state;
    const source_case item = *source_case_named("regs_heavy");
    ASSERT_OK(source_case_load(&item, fixture->runtime));
    assert_in_range(only_function(fixture).registers, 33, 64);
    assert_int_not_equal(only_function(fixture).spill_bytes, 0);

    ASSERT_OK(plugin_load(fixture->runtime, item.path,
                          PLUGIN_OPTIONS(plugin_load_options,
                                         .functions = PLUGIN_PAIRS({item.function, NULL}),
                                         .max_registers = 200),
                          ERROR));
    assert_in_range(only_function(fixture).registers, 65, 200);
    assert_gives(fixture, item.slot, 2, item.value);
}

// A depth of 500 needs more than the default stack.
static void the_stack_size_is_an_option(void **state) {
    const test_fixture *fixture = *state;
    const source_case *item = source_case_named("stack_recursion");
    ASSERT_OK(plugin_load(fixture->runtime, item->path,
                          PLUGIN_OPTIONS(plugin_load_options,
                                         .functions = PLUGIN_PAIRS({item->function, NULL}),
                                         .stack = 48 * 1024),
                          ERROR));
    assert_true(only_function(fixture).recursive);
    assert_gives(fixture, item->slot, 5, 125250);
}

enum { TIMES = 2000000 };

static void *count_up(void *runtime) {
    test_apply(runtime, "tally", TIMES);
    return NULL;
}

static void atomics_lose_no_update(void **state) {
    const test_fixture *fixture = *state;
    ASSERT_OK(plugin_load_source(fixture->runtime, "tally",
                                 "__device__ float total;\n"
                                 "__device__ float tally(float times) {\n"
                                 "    for (int i = 0; i < times; ++i) atomicAdd(&total, 1);\n"
                                 "    return atomicAdd(&total, 0);\n"
                                 "}\n",
                                 NULL, ERROR));
    GThread *other = g_thread_new("tally", count_up, fixture->runtime);
    count_up(fixture->runtime);
    g_thread_join(other);
    assert_gives(fixture, "tally", 0, 2 * TIMES);
}

int main(void) {
    test_begin();
    const struct CMUnitTest tests[] = {
        TEST(file_names_need_not_be_identifiers),
        TEST(a_name_that_cannot_be_a_function_asks_for_an_export),
        TEST(headers_may_have_a_bom_and_crlf),
        TEST(a_lone_carriage_return_ends_a_line),
        TEST(dots_lead_out_of_a_links_target),
        TEST(a_local_header_may_share_a_standard_name),
        TEST(a_header_may_hold_unused_host_code),
        TEST(defines_and_include_paths_reach_the_source),
        TEST(the_standard_is_an_option),
        TEST(fast_math_is_an_option),
        TEST(the_register_cap_is_an_option),
        TEST(the_stack_size_is_an_option),
        TEST(atomics_lose_no_update),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
