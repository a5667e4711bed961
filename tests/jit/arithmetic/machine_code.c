// An LTO link gives the machine code that the compiler's own options give, or nothing is inlined.
// The code is read from the image that the fake driver was handed.
#include "common.h"

#include "../faults/fake_books.h"

#include <elf.h>

// A digest of the kernel's machine code in the live generation. Static.
static const char *code_of(plugin_runtime *runtime, const char *kernel) {
    void *nowhere = NULL; // the fake runs no kernel
    ASSERT_OK(test_launch(test_kernel(runtime, kernel), 1, 1, NULL, ARGUMENTS(&nowhere), ERROR));
    const char *image = ((const fake_object *)fake_launched_module())->bytes;
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    const char *names = image + sections[header->e_shstrndx].sh_offset;
    g_autofree char *name = g_strconcat(".text.", kernel, NULL);
    size_t i = 0;
    while (i < header->e_shnum && !g_str_equal(names + sections[i].sh_name, name))
        i++;
    assert_true(i < header->e_shnum);
    g_autofree char *digest = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)image + sections[i].sh_offset, sections[i].sh_size);
    return g_intern_string(digest);
}

static void lto_ir_alone_keeps_its_options(void **state) {
    static const struct {
        const char *with_machine_code, *without, *kernel;
    } cases[] = {
        {"unfused_both.o", "unfused_lto.o", "square_less_one"},
        {"flushing_both.o", "flushing_lto.fatbin", "halve"},
        {"flushing_both.o", "flushing_lto.fatbin", "divide"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *kernel = cases[i].kernel;
        const char *usual = code_of(start_with(*state, NULL, false), kernel);
        const char *own = code_of(start_with(*state, cases[i].with_machine_code, false), kernel);
        assert_string_not_equal(own, usual);
        assert_string_equal(code_of(start_with(*state, cases[i].without, false), kernel), own);
    }
}

static void inlining_keeps_fast_math(void **state) {
    const char *const files[] = {NULL, "fast_both.o"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        plugin_runtime *runtime = start_with(*state, files[i], !files[i]);
        const char *halve = code_of(runtime, "halve");
        const char *square = code_of(runtime, "square_less_one");
        assert_null(inline_halving(runtime, "rule", true));
        assert_string_equal(code_of(runtime, "halve"), halve);
        assert_string_equal(code_of(runtime, "square_less_one"), square);
    }
}

static void what_disagrees_stays_on_the_table(void **state) {
    static const struct {
        const char *file;
        bool fast_plugin;
        const char *reason;
    } cases[] = {
        {"unfused_both.o", false, "differ in --fmad,"},
        {"flushing_lto.fatbin", false, "differ in --ftz, --prec-div,"},
        {"fast_both.o", false, "differ in fast_math,"},
        {NULL, true, "differ in fast_math,"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        plugin_runtime *runtime = start_with(*state, cases[i].file, false);
        const char *reason = inline_halving(runtime, "rule", cases[i].fast_plugin);
        assert_non_null(reason);
        ASSERT_CONTAINS(reason, cases[i].reason);
    }
}

static void load_second_dispatcher(plugin_runtime *runtime) {
    ASSERT_OK(
        plugin_load_dispatcher_source(runtime, "second",
                                      "#include <gpuplug/device.cuh>\n"
                                      "PLUGIN_SLOT(other, float(float));\n"
                                      "__global__ void call_other(float *x) { *x = other(*x); }",
                                      NULL, ERROR));
}

// Each slot agrees with its own kernel, but there is one link for both.
static void two_slots_with_different_options_are_not_both_inlined(void **state) {
    plugin_runtime *runtime = start_with(*state, NULL, true);
    load_second_dispatcher(runtime);
    assert_null(inline_halving(runtime, "rule", true));
    const char *reason = inline_halving(runtime, "other", false);
    assert_non_null(reason);
    ASSERT_CONTAINS(reason, "differ in fast_math,");
}

// The object does not declare the slot, so its LTO-IR stays out of the link that inlines it.
static void another_objects_options_hold(void **state) {
    plugin_runtime *runtime = start_with(*state, "unfused_both.o", false);
    const char *before = code_of(runtime, "square_less_one");
    load_second_dispatcher(runtime);
    const char *reason = inline_halving(runtime, "other", false);
    assert_string_equal(code_of(runtime, "square_less_one"), before);
    assert_null(reason);
}

int main(void) {
    fake_reset();
    const struct CMUnitTest tests[] = {
        TEST_WITHOUT_RUNTIME(lto_ir_alone_keeps_its_options),
        TEST_WITHOUT_RUNTIME(inlining_keeps_fast_math),
        TEST_WITHOUT_RUNTIME(what_disagrees_stays_on_the_table),
        TEST_WITHOUT_RUNTIME(two_slots_with_different_options_are_not_both_inlined),
        TEST_WITHOUT_RUNTIME(another_objects_options_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
