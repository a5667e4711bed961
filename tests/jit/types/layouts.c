// Layouts from the compiler, for the architecture that the command line names.
#include "support.h"

#include "base/sized.h"
#include "model/convert.h"
#include "model/unit.h"
#include "toolchain/compile.h"
#include "toolchain/names.h"
#include "toolchain/types/types.h"

#include <string.h>

typedef struct unit {
    gp_source *source;
    gp_object *object;
    gp_types *types;
} unit;

static const char *architecture;
static gp_toolchain *toolchain;
static unit before, after, variables;

static unit compile(gp_change_kind kind, const char *path, const char *text,
                    const plugin_pair *defines) {
    g_autoptr(GError) error = NULL;
    const plugin_load_options options = {.size = sizeof options, .defines = defines};
    g_autoptr(gp_change) change =
        gp_change_new_load(kind, path, path ? NULL : "gain", text, &options, &error);
    unit made = {.source = change ? gp_source_new(change, NULL, &toolchain->limits, &error) : NULL};
    made.object = made.source ? gp_compile(toolchain, made.source, NULL, NULL, &error) : NULL;
    made.types = made.object ? gp_types_of(toolchain, made.source, made.object, &error) : NULL;
    assert_string_equal(error ? error->message : "", "");
    return made;
}

static unit compile_input(const char *name, const plugin_pair *defines) {
    return compile(GP_CHANGE_DISPATCHER, test_source_path("tests/jit/types", name), NULL, defines);
}

static void clear_unit(unit *u) {
    g_clear_pointer(&u->types, gp_types_unref);
    g_clear_pointer(&u->object, gp_object_unref);
    g_clear_pointer(&u->source, gp_source_unref);
}

static int set_up(G_GNUC_UNUSED void **state) {
    plugin_limits limits;
    gp_limits_read(&limits, NULL, NULL);
    toolchain = gp_toolchain_new(architecture, 0, "", &limits, NULL, NULL);
    assert_non_null(toolchain);
    before = compile_input("pairs.cu", NULL);
    after = compile_input("pairs.cu", PLUGIN_PAIRS({"EDITED", "1"}));
    variables = compile_input("variables.cu", NULL);
    return 0;
}

static int tear_down(G_GNUC_UNUSED void **state) {
    clear_unit(&before);
    clear_unit(&after);
    clear_unit(&variables);
    gp_toolchain_free(toolchain);
    return 0;
}

static const gp_symbol_type *type_of(const unit *u, const char *name) {
    g_assert(u->object);
    for (guint i = 0; i < u->object->cubin->count; i++) {
        const char *symbol = u->object->cubin->symbols[i].name;
        g_autofree char *demangled = gp_demangle(symbol);
        if (g_str_equal(demangled, name) && gp_types_symbol(u->types, symbol))
            return gp_types_symbol(u->types, symbol);
    }
    fail_msg("%s has no type", name);
    return NULL;
}

static void expect_difference(const gp_layout *a, const gp_layout *b, const char *words) {
    g_autofree char *difference = NULL;
    if (gp_layout_agrees(a, "A", b, "B", &difference))
        fail_msg("expected: %s", words);
    ASSERT_CONTAINS(difference, words);
    assert_false(gp_layout_agrees(b, "B", a, "A", NULL));
    assert_string_not_equal(gp_layout_digest_without_enumerators(a).text,
                            gp_layout_digest_without_enumerators(b).text);
}

static void a_change_at_the_same_size_is_worded(G_GNUC_UNUSED void **state) {
    static const plugin_pair cases[] = {
        {"differs_swapped", "member 1 of S is 'float v' at offset 0 in A, but 'float u' at"},
        {"differs_retyped", "'int v' at offset 0 in B"},
        {"differs_nested", "member 1 of In is 'int i'"},
        {"differs_pointee", "member 1 of In is 'int i'"},
        {"differs_bits", "'unsigned a : 3' at bit 0"},
        {"differs_base", "member 1 of B"},
        {"differs_enum", "the underlying type of E is 'int' in A, but 'unsigned' in B"},
        {"differs_class", "'B h'"},
        {"differs_instance", "F<16> f"},
        {"differs_callback", "float(int)* f"},
        {"differs_virtuals", "virtual function 1 of S is 'void a()' in A, but 'void b()' in B"},
        {"differs_pure", "virtual function 1 of S is 'void a()' in A, but 'void b()' in B"},
        {"differs_overloads", "'int a()' in A, but 'int a() const' in B"},
        {"differs_result", "'float a(int)' in A, but 'int a(int)' in B"},
        {"differs_template", "'float a(int)' in A, but 'float a(float)' in B"},
        {"model::Square::~Square()", "virtual function 1 of Square is 'int a()'"},
        {"differs_pack", "'void a(int, int)' in A"},
        {"differs_argument", "member 1 of R is 'int i'"},
        {"differs_second_base", "'void b(int)' in A"},
        {"differs_extern", "member 1 of Cell"},
        {"differs_managed", "member 1 of Cell"},
        {"differs_declared", "member 1 of Cell"},
        {"differs_function", "member 1 of Cell"},
        {"differs_function::kept", "member 1 of Cell"},
        {"vtable for model::Square", "virtual function 1 of Square is 'int a()'"},
        {"model::Square::a()", "virtual function 1 of Square is 'int a()'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_difference(type_of(&before, cases[i].name)->layout,
                          type_of(&after, cases[i].name)->layout, cases[i].value);
}

static void other_changes_do_not_matter(G_GNUC_UNUSED void **state) {
    unsigned count = 0;
    GP_EACH(const gp_variable, variable, before.object->variables) {
        if (!g_str_has_prefix(variable->name, "same_"))
            continue;
        const gp_layout *a = type_of(&before, variable->name)->layout;
        const gp_layout *b = type_of(&after, variable->name)->layout;
        char *difference = NULL;
        if (!gp_layout_agrees(a, "A", b, "B", &difference))
            fail_msg("%s: %s", variable->name, difference);
        if (!g_strv_contains(PLUGIN_STRINGS("same_incomplete", "same_unnamed"), variable->name))
            assert_string_equal(gp_layout_digest(a).text, gp_layout_digest(b).text);
        count++;
    }
    assert_int_equal(count, 9);
}

static GArray *in_first_interface(const unit *u) {
    assert_int_equal(u->object->interfaces->len, 1);
    const gp_declaration *rule = &g_array_index(u->object->interfaces, gp_declaration, 0);
    return gp_types_in_signature(u->types, rule->interface);
}

static void a_signature_gives_classes_that_no_code_uses(G_GNUC_UNUSED void **state) {
    g_autoptr(GArray) old = in_first_interface(&before);
    g_autoptr(GArray) edited = in_first_interface(&after);
    assert_int_equal(old->len, 2);
    assert_int_equal(edited->len, 2);
    const gp_named_layout *a = &g_array_index(old, gp_named_layout, 0);
    const gp_named_layout *b = &g_array_index(edited, gp_named_layout, 0);
    assert_string_equal(a[0].name, "model::Neuron");
    assert_string_equal(a[1].name, "model::Shape");
    expect_difference(a[0].layout, b[0].layout, "member 1 of Neuron");
    expect_difference(a[1].layout, b[1].layout, "virtual function 1 of Shape");
}

static void only_what_cannot_change_is_const(G_GNUC_UNUSED void **state) {
    gp_mark_mutable_variables(variables.source, variables.object, variables.types);
    assert_int_equal(variables.object->variables->len, 23);
    GP_EACH(const gp_variable, variable, variables.object->variables) {
        if (gp_shape_is_const(&variable->shape) != g_str_has_prefix(variable->name, "immutable_"))
            fail_msg("%s is %s", variable->name, variable->shape.element);
    }
}

static void expect_shape(const gp_symbol_type *type, const char *element, size_t count,
                         size_t size) {
    assert_non_null(type);
    assert_non_null(type->shape.element);
    assert_string_equal(type->shape.element, element);
    assert_int_equal(type->shape.count, count);
    assert_int_equal(type->shape.size, size);
}

static void variables_have_shapes(G_GNUC_UNUSED void **state) {
    expect_shape(type_of(&variables, "managed"), "long", 12, 96);
    expect_shape(type_of(&variables, "immutable_rows"), "const float", 6, 24);
    expect_shape(type_of(&variables, "mode"), "short", 1, 2);
    expect_shape(type_of(&variables, "vector"), "float3{12,4}", 1, 12);
    expect_shape(type_of(&variables, "file_static"), "int", 1, 4);
    expect_shape(type_of(&variables, "anonymous"), "Plain{12,4}", 1, 12);
}

static const char *const stable_symbols[] = {
    "vtable for scene::Sphere",
    "vtable for Hidden",
    "vtable for scene::Box<float>",
    "scene::Sphere::hit(scene::Ray const&) const",
    "scene::Sphere::~Sphere()",
    "Hidden::hit(scene::Ray const&) const",
    "passes_on(scene::Ray*)",
    "returns_pointer()",
    "by_value(scene::Ray, scene::Side)",
    "with_callback(scene::Hook*)",
    "plain_c",
    "generic<scene::Ray>(scene::Ray*)",
};

static gp_digest digest_of(const unit *u, const char *name) {
    g_autofree char *with_result = g_strconcat("float ", name, NULL);
    return gp_layout_digest_without_enumerators(
        type_of(u, strstr(name, "generic") ? with_result : name)->layout);
}

static void digests_follow_types_and_nothing_else(void **state) {
    const char *text = test_read(*state, test_source_path("tests/jit/types", "digests.cu"));
    g_autofree char *moved = g_strconcat("\n\n#define UNRELATED\n", text, NULL);
    unit first = compile_input("digests.cu", NULL);
    unit unrelated = compile(GP_CHANGE_DISPATCHER, test_write(*state, "b.cu", moved), NULL, NULL);
    unit swapped = compile_input("digests.cu", PLUGIN_PAIRS({"SWAPPED", "1"}));
    for (size_t i = 0; i < G_N_ELEMENTS(stable_symbols); i++) {
        const gp_digest digest = digest_of(&first, stable_symbols[i]);
        if (!g_str_equal(digest.text, digest_of(&unrelated, stable_symbols[i]).text))
            fail_msg("%s has changed with an unrelated edit", stable_symbols[i]);
        if (g_str_equal(digest.text, digest_of(&swapped, stable_symbols[i]).text))
            fail_msg("%s has not changed with its types", stable_symbols[i]);
    }
    clear_unit(&first);
    clear_unit(&unrelated);
    clear_unit(&swapped);
}

static gboolean pays_for_types(gp_change_kind kind, const char *declarations) {
    g_autofree char *text = g_strconcat(
        declarations,
        kind == GP_CHANGE_LOAD ? "\n__device__ float gain(float x) { return x; }" : "", NULL);
    g_autoptr(gp_change) change =
        gp_change_new_load(kind, NULL, "gain", text, LOAD_OPTIONS(.name = NULL), NULL);
    g_autoptr(gp_source) source = gp_source_new(change, NULL, &toolchain->limits, NULL);
    g_autoptr(gp_unit) made = gp_unit_compile(toolchain, source, NULL, NULL);
    assert_non_null(made);
    return made->types != NULL;
}

static void only_shared_and_kept_layouts_are_read(G_GNUC_UNUSED void **state) {
    assert_false(pays_for_types(GP_CHANGE_LOAD, ""));
    assert_false(pays_for_types(
        GP_CHANGE_LOAD,
        "__device__ float a[4]; __constant__ float4 b; __managed__ volatile unsigned c;\n"
        "__device__ const float *__restrict__ d; __device__ plugin_ref<float(float)> e;\n"
        "struct Local { int i; }; extern __shared__ float shared[];\n"
        "__device__ int f(float2 v) { static int n; printf(\"%p\", malloc(n++)); assert(v.x);\n"
        "    return Local{1}.i / (double)v.y + sin(shared[0]) + __shfl_sync(~0u, v.x, 0) + e(1); "
        "}\n"
        "PLUGIN_EXPORT(int(float2), f);"));
    assert_false(pays_for_types(GP_CHANGE_DISPATCHER,
                                "PLUGIN_SLOT(rule, float(float)); __device__ int steps;\n"
                                "__global__ void step(double *x) { *x = rule(*x) / x[1]; }"));
    assert_true(pays_for_types(GP_CHANGE_LOAD, "struct S { int i; }; __device__ S *s;"));
}

static void a_plugin_in_memory_does_not_see_the_debug_option(G_GNUC_UNUSED void **state) {
    unit plugin = compile(GP_CHANGE_LOAD, NULL,
                          "#ifdef __CUDACC_DEBUG__\n#error\n#endif\n"
                          "struct S { float f; }; static __device__ S s;\n"
                          "__device__ float gain(float x) { return s.f += x; }",
                          NULL);
    const gp_layout *layout = type_of(&plugin, "s")->layout;
    assert_int_equal(layout->members->len, 1);
    assert_string_equal(g_array_index(layout->members, gp_member, 0).name, "f");
    clear_unit(&plugin);
}

static void the_cache_outlasts_an_edit_of_a_header(void **state) {
    gp_cache *const none = toolchain->cache;
    gp_cache *const cache = gp_cache_new(test_path(*state, "cache"), &toolchain->limits, NULL);
    toolchain->cache = cache;
    test_write(*state, "s.h", "struct S { __device__ virtual int f() = 0; };");
    const char *path = test_write(*state, "a\"b.cu", "#include \"s.h\"\n__device__ S *s;");
    unit first = compile(GP_CHANGE_DISPATCHER, path, NULL, NULL);
    test_write(*state, "s.h", "struct S { int i; };");
    g_autoptr(gp_types) again = gp_types_of(toolchain, first.source, first.object, NULL);
    toolchain->cache = none;
    gp_cache_free(cache);
    assert_non_null(again);
    const gp_layout *layout = gp_types_symbol(again, "s")->layout;
    assert_non_null(layout->target->virtuals);
    assert_string_equal(gp_layout_digest(layout).text,
                        gp_layout_digest(type_of(&first, "s")->layout).text);

    g_autoptr(GError) error = NULL;
    assert_null(gp_types_of(toolchain, first.source, first.object, &error));
    ASSERT_CONTAINS(error->message, "s.h has changed");
    clear_unit(&first);
}

int main(int argc, char **argv) {
    architecture = argc > 1 ? argv[1] : "sm_90";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_at_the_same_size_is_worded),
        cmocka_unit_test(other_changes_do_not_matter),
        cmocka_unit_test(a_signature_gives_classes_that_no_code_uses),
        cmocka_unit_test(only_what_cannot_change_is_const),
        cmocka_unit_test(variables_have_shapes),
        TEST_WITHOUT_RUNTIME(digests_follow_types_and_nothing_else),
        cmocka_unit_test(only_shared_and_kept_layouts_are_read),
        cmocka_unit_test(a_plugin_in_memory_does_not_see_the_debug_option),
        TEST_WITHOUT_RUNTIME(the_cache_outlasts_an_edit_of_a_header),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
