// Code and data that disagree on a type's members, at the same size.
#include "inputs.h"

#define CELL "struct Cell { float v, u; };\n"
#define SWAPPED "struct Cell { float u, v; };\n"
#define RETYPED "struct Cell { float v; int u; };\n"
#define VIRTUAL(name) "__device__ virtual float " name "() = 0; "
#define SHAPE(first, second) "struct Shape { " VIRTUAL(first) VIRTUAL(second) "};\n"

static plugin_status load(void **state, const char *name, const char *text) {
    return plugin_load_source(test_runtime(state), name, text, NULL, ERROR);
}

static plugin_status load_kernels(void **state, const char *text) {
    return plugin_load_dispatcher_source(test_runtime(state), "kernels", text, NULL, ERROR);
}

static unsigned warnings(void **state, const char *words) {
    return test_count_events(*state, PLUGIN_EVENT_WARNING, words);
}

#define LEAK "__device__ void leak(Cell &c) { c.v /= 2; }\nPLUGIN_EXPORT(void(Cell &), leak);"

static void an_interface_keeps_its_members(void **state) {
    ASSERT_OK(load_kernels(state, CELL "PLUGIN_SLOT(model, void(Cell &));"));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, load(state, "leak", SWAPPED LEAK), "leak:2: error",
                 "member 1 of Cell is 'float u' at offset 0 in this file, but 'float v' at offset "
                 "0 in kernels");
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, load(state, "leak", RETYPED LEAK), "'int u'", "restart");
    ASSERT_OK(
        load(state, "leak", "typedef float real; class Cell { public: real v; real u; };\n" LEAK));
    ASSERT_OK(plugin_unload(test_runtime(state), "leak", ERROR));
    ASSERT_OK(plugin_unload(test_runtime(state), "kernels", ERROR));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, load(state, "leak", SWAPPED LEAK), "member 1 of Cell");
}

static void a_class_in_memory_is_placed_by_its_source_name(void **state) {
    ASSERT_OK(load_kernels(state, CELL "PLUGIN_SLOT(model, void(Cell &));"));
    const char *const compilers[] = {"nvcc", "nvrtc"};
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                     plugin_load_source(
                         test_runtime(state), "leak", SWAPPED LEAK,
                         PLUGIN_OPTIONS(plugin_load_options, .compiler = compilers[i]), ERROR),
                     "\nleak:1: note: Cell is defined here");
}

static void an_interface_keeps_its_virtual_functions(void **state) {
#define AREA "__device__ float f(Shape *s) { return s->area(); }\nPLUGIN_EXPORT(float(Shape *), f);"
    ASSERT_OK(load(state, "a", SHAPE("area", "edge") AREA));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, load(state, "b", SHAPE("edge", "area") AREA), "b:2: error",
                 "virtual function 1 of Shape is 'float edge()' in this file");
}

static void enumerators_may_be_added_but_keep_their_values(void **state) {
#define MODE(...)                                                                                  \
    "namespace m { enum class Mode { " #__VA_ARGS__ " }; }\n"                                      \
    "struct Job { m::Mode mode; };\n__device__ void f(Job &) {}\nPLUGIN_EXPORT(void(Job &), f);"
    ASSERT_OK(load(state, "a", MODE(idle = -1, slow, fast, count)));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, load(state, "b", MODE(idle = -1, fast, slow, count)),
                 "the enumerator fast of Mode is 0 in this file, but 1 in a");
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, load(state, "b", MODE(idle = -1, slow, fast, count = 9)),
                 "the enumerator count");
    ASSERT_OK(load(state, "b", MODE(idle = -1, slow, fast, faster, count)));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT,
                 load(state, "c", MODE(idle = -1, slow, fast, fastest, faster, count)),
                 "the enumerator faster of Mode is 3 in this file, but 2 in b");
    ASSERT_OK(load(state, "c", MODE(idle = -1, slow, fast, faster, fastest, count)));
}

static void a_path_is_shown_as_it_is_spelt(void **state) {
    ASSERT_OK(load_kernels(state, CELL "PLUGIN_SLOT(model, void(Cell &));"));
    const char *path = test_write(*state, "caf\xc3\xa9 back\\slash/leak.cu", SWAPPED LEAK);
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, plugin_load(test_runtime(state), path, NULL, ERROR),
                 "caf\xc3\xa9 back\\slash/leak.cu:1: note: Cell is defined here");
}

static void unusual_declarations_are_checked_too(void **state) {
#define USING(expression) "\n__device__ float f(float x) { return " expression "; }"
#define WITH(members, qualifier)                                                                   \
    "struct P { float " members "; __device__ float g() " qualifier "; };"
#define GENERIC(members) "template <class T> struct P { T " members "; __device__ T g() const; };"
    static const plugin_pair cases[] = {
        {CELL "__device__ Cell cudaCell;",
         SWAPPED "extern __device__ Cell cudaCell;" USING("cudaCell.u")},
        {WITH("u, v", "volatile") "__device__ float P::g() volatile { return u; }",
         WITH("v, u", "volatile") USING("P().g()")},
        {WITH("u, v", "const &&") "__device__ float P::g() const && { return u; }",
         WITH("v, u", "const &&") USING("P().g()")},
        {GENERIC("u, v") "template <class T> __device__ T P<T>::g() const { return u; }\n"
                         "template struct P<float>;",
         GENERIC("v, u") USING("P<float>().g()")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ASSERT_OK(load_kernels(state, cases[i].name));
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE, load(state, "f", cases[i].value), "member 1 of");
    }
}

static void a_form_that_knows_less_hides_no_difference(void **state) {
#define NET "struct Net { Cell *cells; };\n__device__ void f(Net) {}\nPLUGIN_EXPORT(void(Net), f);"
    ASSERT_OK(load(state, "a", "struct Cell;\n" NET));
    ASSERT_OK(load(state, "b", CELL NET));
    ASSERT_OK(load(state, "c", "struct Cell;\n" NET));
    ASSERT_FAILS(PLUGIN_ERROR_CONFLICT, load(state, "d", SWAPPED NET), "member 1 of Cell");
}

static void a_class_is_known_by_its_interface_or_its_header(void **state) {
#define READ "__device__ float f(Cell c) { return c.v; }\nPLUGIN_EXPORT(float(Cell), f);"
    plugin_runtime *runtime = test_runtime(state);
    test_write(*state, "cell.h", CELL);
    ASSERT_OK(plugin_load(runtime, test_write(*state, "a.cu", "#include \"cell.h\"\n" LEAK), NULL,
                          ERROR));
    test_write(*state, "cell.h", SWAPPED);
    ASSERT_FAILS(
        PLUGIN_ERROR_CONFLICT,
        plugin_load(runtime, test_write(*state, "b.cu", "#include \"cell.h\"\n" READ), NULL, ERROR),
        "b.cu:2: error", "member 1 of Cell", "cell.h:1: note: Cell is defined here");
    ASSERT_OK(load(state, "unrelated", SWAPPED READ));
}

// A plugin that uses the dispatcher has no twin, so these are only linked.
static void start_linking_only(void **state) {
    if (!test_on_gpu())
        test_start(*state, PLUGIN_OPTIONS(plugin_runtime_options, .device = PLUGIN_DEVICE_NONE,
                                          .architecture = "sm_90"));
}

static void a_declaration_must_match_the_dispatcher(void **state) {
    static const struct {
        const char *definition, *declaration, *use;
    } cases[] = {
        {"__constant__ Cell shared;", "extern __constant__ Cell shared;", "shared.v"},
        {"namespace n { __device__ Cell *shared[2]; }",
         "namespace n { extern __device__ Cell *shared[]; }", "n::shared[1]->v"},
        {"__device__ Cell shared(float x) { return {x}; }", "__device__ Cell shared(float);",
         "shared(x).v"},
        {"struct Net { Cell *c; __device__ float shared() const; };"
         "__device__ float Net::shared() const { return 1; }",
         "struct Net { Cell *c; __device__ float shared() const; };", "Net{}.shared()"},
        {"struct shared { Cell c; __device__ shared(int); }; __device__ shared::shared(int) {}",
         "struct shared { Cell c; __device__ shared(int); };", "shared(1).c.v"},
    };
    start_linking_only(state);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *user = g_strdup_printf("%s\n__device__ float f(float x) { return %s; }",
                                                cases[i].declaration, cases[i].use);
        g_autofree char *kernels = g_strconcat(CELL, cases[i].definition, NULL);
        g_autofree char *edited = g_strconcat(RETYPED, cases[i].definition, NULL);
        g_autofree char *right = g_strconcat(CELL, user, NULL);
        g_autofree char *wrong = g_strconcat(RETYPED, user, NULL);
        ASSERT_OK(load_kernels(state, kernels));
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE, load(state, "f", wrong), "f:2: error", "shared",
                     "member 2 of Cell is 'int u' at offset 4 in this file");
        ASSERT_OK(load(state, "f", right));
        ASSERT_FAILS(PLUGIN_ERROR_SOURCE, load_kernels(state, edited), "kernels:2: error",
                     "'float u' at offset 4 in f");
        plugin_transaction *both = plugin_transaction_new(test_runtime(state));
        ASSERT_OK(plugin_transaction_load_dispatcher(both, "kernels", edited, NULL, ERROR));
        ASSERT_OK(plugin_transaction_load(both, "f", wrong, NULL, ERROR));
        ASSERT_OK(plugin_transaction_commit(both, ERROR));
        ASSERT_OK(plugin_unload(test_runtime(state), "f", ERROR));
    }
}

static void a_declared_number_must_match_too(void **state) {
#define USE "\n__device__ float f(float x) { return gain + table[1]; }"
    start_linking_only(state);
    ASSERT_OK(load_kernels(state, "__constant__ float gain; __device__ unsigned table[4];"));
    ASSERT_FAILS(
        PLUGIN_ERROR_SOURCE,
        load(state, "f", "extern __constant__ int gain; extern __device__ unsigned table[4];" USE),
        "f:1: error", "'int' in this file, but 'float' in kernels");
    ASSERT_OK(load(state, "f",
                   "extern __constant__ const float gain;\n"
                   "extern __device__ volatile unsigned table[];" USE));
}

#define COUNTER                                                                                    \
    "__device__ Cell cell; PLUGIN_KEEP(cell);\n__device__ float f(float x) { return cell.v += x; " \
    "}"

static void a_kept_variable_with_other_members_starts_afresh(void **state) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(load(state, "f", CELL COUNTER));
    ASSERT_EQUAL(test_apply(runtime, "f", 1), 1);
    ASSERT_OK(load(state, "f", "\n" CELL COUNTER));
    ASSERT_EQUAL(test_apply(runtime, "f", 1), 2);
    assert_int_equal(warnings(state, "afresh"), 0);
    ASSERT_OK(load(state, "f", RETYPED COUNTER));
    ASSERT_EQUAL(test_apply(runtime, "f", 1), 1);
    assert_int_equal(
        warnings(
            state,
            "'f/cell' starts afresh, since its type has changed: member 2 of Cell is 'float u'"),
        1);
}

static void a_dispatchers_variable_with_other_members_starts_afresh(void **state) {
#define STEP                                                                                       \
    "__device__ Cell cell;\n__global__ void step(float *x) { static Cell last; *x = (cell.v += "   \
    "*x) + last.v++; }"
    ASSERT_OK(load_kernels(state, CELL STEP));
    ASSERT_OK(load_kernels(state, "\n" CELL STEP));
    assert_int_equal(warnings(state, "afresh"), 0);
    if (test_on_gpu())
        ASSERT_EQUAL(test_run_kernel(test_runtime(state), "step", 5), 5);
    ASSERT_OK(load_kernels(state, RETYPED STEP));
    assert_int_equal(warnings(state, "cell' starts afresh, since its type has changed: member 2"),
                     1);
    assert_int_equal(warnings(state, "last' starts afresh, since its type has changed: member 2"),
                     1);
    if (test_on_gpu())
        ASSERT_EQUAL(test_run_kernel(test_runtime(state), "step", 2), 2);
}

static void written_bytes_are_not_given_to_other_members(void **state) {
#define READER "__device__ Cell cell;\n__device__ float f(float x) { return cell.v; }"
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(load(state, "f", CELL READER));
    ASSERT_OK(plugin_write(runtime, "cell", (float[]){1, 2}, 2 * sizeof(float), NULL, ERROR));
    ASSERT_OK(load(state, "f", "\n" CELL READER));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 1);
    ASSERT_OK(load(state, "f", SWAPPED READER));
    ASSERT_EQUAL(test_apply(runtime, "f", 0), 0);
    assert_int_equal(warnings(state, "member 1 of Cell"), 1);
}

// The probes' own names clash with this one, so only the compile for its types fails.
static void unreadable_types_cost_a_warning_and_not_the_load(void **state) {
    ASSERT_OK(load(state, "f", "namespace gpuplug { struct probe; }\n" CELL COUNTER));
    assert_int_equal(warnings(state, "f: warning: only the sizes of its types are checked"), 1);
    ASSERT_EQUAL(test_apply(test_runtime(state), "f", 1), 1);
    ASSERT_OK(load(state, "f", CELL COUNTER));
    ASSERT_EQUAL(test_apply(test_runtime(state), "f", 1), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_interface_keeps_its_members),
        TEST(a_class_in_memory_is_placed_by_its_source_name),
        TEST(an_interface_keeps_its_virtual_functions),
        TEST(enumerators_may_be_added_but_keep_their_values),
        TEST(a_path_is_shown_as_it_is_spelt),
        TEST(unusual_declarations_are_checked_too),
        TEST(a_form_that_knows_less_hides_no_difference),
        TEST(a_class_is_known_by_its_interface_or_its_header),
        TEST(a_declaration_must_match_the_dispatcher),
        TEST(a_declared_number_must_match_too),
        TEST(a_kept_variable_with_other_members_starts_afresh),
        TEST(a_dispatchers_variable_with_other_members_starts_afresh),
        TEST(written_bytes_are_not_given_to_other_members),
        TEST(unreadable_types_cost_a_warning_and_not_the_load),
    };
    return RUN_TESTS(tests);
}
