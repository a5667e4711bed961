// What NVRTC is trusted with is the same for nvcc: macros, types and layouts.
#include "support.h"

#include "toolchain/compiler/doubts.h"

#include <math.h>
#include <string.h>

#define LIGHT_HEADERS                                                                              \
    "#include <cassert>\n#include <cfloat>\n#include <cinttypes>\n#include <climits>\n"            \
    "#include <cmath>\n#include <cstddef>\n#include <cstdint>\n#include <cstdio>\n"                \
    "#include <cstdlib>\n#include <cstring>\n#include <ctime>\n"

// `expressions` have numbers as their values.
static void expect_agreement(void **state, const char *start, GPtrArray *expressions) {
    test_start(*state, &(plugin_runtime_options){.device = PLUGIN_DEVICE_NONE});
    plugin_runtime *runtime = test_runtime(state);
    g_autoptr(GString) source = g_string_new(start);
    g_string_append(source, "\n__device__ double facts[] = {\n");
    for (guint i = 0; i < expressions->len; i++)
        g_string_append_printf(source, "%s\n,\n", (const char *)expressions->pdata[i]);
    g_string_append(source, "};\n__device__ float f(float x) { return facts[int(x)]; }\n");
    const size_t size = expressions->len * sizeof(double);
    g_autofree double *values = g_malloc0(2 * size);
    const char *const compilers[] = {"nvrtc", "nvcc"};
    for (size_t i = 0; i < 2; i++) {
        ASSERT_OK(plugin_load_source(runtime, "f", source->str,
                                     LOAD_OPTIONS(.compiler = compilers[i]), ERROR));
        ASSERT_OK(
            plugin_read(runtime, "f/facts", values + i * expressions->len, size, NULL, ERROR));
    }
    unsigned wrong = 0;
    for (guint i = 0; i < expressions->len; i++) {
        const double other = values[expressions->len + i];
        if (values[i] == other || (isnan(values[i]) && isnan(other)))
            continue;
        print_error("%s\nis %g for NVRTC and %g for nvcc\n", (const char *)expressions->pdata[i],
                    values[i], values[expressions->len + i]);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

// The names of the macros that nvcc has after `start`, each with whether it stands for a number.
static GHashTable *macros_of_nvcc(void **state, const char *start) {
    g_autoptr(plugin_system) system = plugin_system_inspect();
    const char *command[] = {system->nvcc_path,
                             "-std=c++17",
                             "-rdc=true",
                             "-E",
                             "-arch=compute_90",
                             "-Xcompiler=-dM",
                             test_write(*state, "macros.cu", start),
                             NULL};
    g_autofree char *output = NULL;
    assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output,
                             NULL, NULL, NULL));
    GHashTable *macros = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    for (char **line = lines; *line && **line; line++) {
        const char *name = *line + strlen("#define ");
        const size_t length = strcspn(name, " (");
        const gboolean number =
            name[length] == ' ' && !strchr(name, ',') &&
            g_regex_match_simple("^ ([-(\\d]|__(\\w+_MAX|ORDER_\\w+)__)", name + length, 0, 0);
        g_hash_table_insert(macros, g_strndup(name, length), GINT_TO_POINTER(number));
    }
    assert_true(g_hash_table_size(macros) > 1000);
    return macros;
}

static void expect_macros_to_agree(void **state, const char *start) {
    g_autoptr(GHashTable) macros = macros_of_nvcc(state, start);
    for (const char *const *other = PLUGIN_STRINGS("_WIN32", "_MSC_VER", "__APPLE__", "__HIPCC__",
                                                   "__aarch64__", "__x86_64__", "__CUDACC_DEBUG__");
         *other; other++) {
        assert_false(gp_is_doubtful_macro(*other));
        if (!g_hash_table_contains(macros, *other))
            g_hash_table_insert(macros, g_strdup(*other), NULL);
    }
    g_autoptr(GPtrArray) expressions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GList) names = g_hash_table_get_keys(macros);
    for (const GList *each = names; each; each = each->next) {
        const char *name = each->data;
        if (!gp_is_doubtful_macro(name))
            g_ptr_array_add(expressions,
                            g_strdup_printf("#ifdef %s\ndouble(%s)\n#else\n-0.5\n#endif", name,
                                            g_hash_table_lookup(macros, name) ? name : "1"));
    }
    assert_true(expressions->len > 40);
    expect_agreement(state, start, expressions);
}

static void each_macro_agrees_or_is_doubted(void **state) {
    expect_macros_to_agree(state, "");
    expect_macros_to_agree(state, LIGHT_HEADERS);
}

static void the_integer_types_are_the_same(void **state) {
    g_autoptr(GPtrArray) expressions = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) values = g_strsplit(
        "int8_t() uint8_t() int16_t() uint16_t() int32_t() uint32_t() int64_t() uint64_t() "
        "int_fast8_t() int_fast16_t() uint_fast16_t() int_fast32_t() uint_fast32_t() "
        "int_fast64_t() "
        "int_least16_t() int_least64_t() uint_least64_t() intptr_t() uintptr_t() intmax_t() "
        "uintmax_t() size_t() ssize_t() ptrdiff_t() clock_t() cuda::std::int64_t() "
        "cuda::std::uint_fast32_t() cuda::std::size_t() INT64_MAX INT64_MIN UINT64_MAX INT64_C(1) "
        "UINT64_C(1) UINT32_C(1) UINT32_MAX INTMAX_C(1) SIZE_MAX PTRDIFF_MAX INT_FAST16_MAX "
        "UINT_FAST32_MAX UINT_MAX ULONG_MAX LLONG_MIN sizeof(1)",
        " ", 0);
    for (char **value = values; *value; value++) {
        g_ptr_array_add(expressions, g_strdup_printf("rank<decltype(%s)>", *value));
        g_ptr_array_add(expressions, g_strdup_printf("double(%s)", *value));
    }
    expect_agreement(
        state,
        LIGHT_HEADERS
        "#include <cuda/std/cstddef>\n#include <cuda/std/cstdint>\n"
        "template <class T> constexpr double rank = T(-1) < 0 ? -1.0 * sizeof(T) : sizeof(T);\n"
        "template <> constexpr double rank<long long> = -100;\n"
        "template <> constexpr double rank<unsigned long long> = 100;\n",
        expressions);
}

static void the_layouts_are_the_same(void **state) {
    static const char *const members[] = {
        "char c; double d;",
        "char c; int bits : 3; unsigned more : 30; char last;",
        "char c; long long bits : 40; bool flag : 1; short : 0; char last;",
        "char c; alignas(32) int i;",
        "char c; float3 v; double2 w; char4 b;",
        "char c; __int128 wide;",
        "char c; __half h; __half2 pair;",
        "char c; max_align_t m;",
        "char c; Small s; Wide w;",
        "Empty e; int i;",
        "char c; Derived d;",
        "char c; Twice t;",
        "char c; Diamond d;",
        "char c; int Base::*member; void (Base::*function)();",
        "char c; Aligned a;",
        "char c; cuda::std::array<double, 3> a; cuda::std::complex<float> z;",
        "char c; cuda::std::tuple<char, Empty, double> t;",
    };
    g_autoptr(GString) start = g_string_new(
        LIGHT_HEADERS
        "#include <cuda/std/array>\n#include <cuda/std/complex>\n"
        "#include <cuda/std/tuple>\n#include <cuda_fp16.h>\n"
        "enum Small { ONE }; enum Wide { LARGE = 1ll << 40 }; struct Empty {};\n"
        "struct Base { __device__ Base(); int i; char c; };\n"
        "struct Derived : Base { char d; }; struct Twice : Empty { Empty e; char c; };\n"
        "struct Left : virtual Base {}; struct Right : virtual Base {};\n"
        "struct Diamond : Left, Right { char c; };\n"
        "struct __align__(16) Aligned { float x; };\n");
    g_autoptr(GPtrArray) expressions = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        g_string_append_printf(start, "struct S%zu { %s };\n", i, members[i]);
        g_ptr_array_add(
            expressions,
            g_strdup_printf("sizeof(S%zu) + alignof(S%zu) / 100.0 /* %s */", i, i, members[i]));
    }
    for (const char *const *fact = PLUGIN_STRINGS(
             "sizeof(ONE + 0)", "sizeof(Derived)", "char(-1) < 0", "sizeof(abs(1.0f))",
             "sizeof(pow(1.0f, 2))", "sizeof(sqrt(2))", "sizeof(std::isnan(1.0f))",
             "sizeof(min(1, 2u))", "sizeof(fmax(1.0f, 2.0))", "sizeof(ldexp(1.0f, 2))",
             "sizeof(copysign(1.0f, 2.0))", "sizeof(min(1.0f, 2.0))", "sizeof(HUGE_VAL)",
             "sizeof(NAN)");
         *fact; fact++)
        g_ptr_array_add(expressions, g_strdup(*fact));
    expect_agreement(state, start->str, expressions);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(each_macro_agrees_or_is_doubted),
        TEST_WITHOUT_RUNTIME(the_integer_types_are_the_same),
        TEST_WITHOUT_RUNTIME(the_layouts_are_the_same),
    };
    return RUN_TESTS(tests);
}
