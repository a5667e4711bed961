// What debuggers and profilers get to see of a plugin.
#include "support.h"

#include "toolchain/link/register_map.h"
#include "toolchain/object/cubin.h"

#include <dlfcn.h>
#include <gelf.h>
#include <string.h>

static const char source[] = "__device__ float gain = 2;\n"
                             "__device__ float f(float x) {\n"
                             "    const float scaled = x * gain;\n"
                             "    return scaled + 1;\n"
                             "}\n";

static plugin_code *load_code(void **state, const plugin_load_options *options) {
    plugin_runtime *runtime = test_runtime(state);
    ASSERT_OK(plugin_load(runtime, test_write(*state, "f.cu", source), options, ERROR));
    ASSERT_EQUAL(test_apply(runtime, "f", 2), 5);
    plugin_code *code = NULL;
    ASSERT_OK(plugin_inspect_code(runtime, "f", true, &code, ERROR));
    return code;
}

static void a_debug_build_describes_its_locals(void **state) {
    for (const char *const *compiler = PLUGIN_STRINGS("nvrtc", "nvcc"); *compiler; compiler++) {
        for (int debug = 0; debug <= 1; debug++) {
            plugin_code *code =
                load_code(state, LOAD_OPTIONS(.compiler = *compiler, .debug = debug));
            assert_int_equal(
                memmem(code->cubin, code->cubin_size, "scaled", sizeof "scaled") != NULL, debug);
            plugin_code_free(code);
        }
    }
}

static GBytes *register_map_of(GBytes *cubin) {
    Elf *elf = gp_elf_open(cubin);
    size_t names = 0;
    assert_int_equal(elf_getshdrstrndx(elf, &names), 0);
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    do {
        section = elf_nextscn(elf, section);
        assert_non_null(gelf_getshdr(section, &header));
    } while (!g_str_equal(elf_strptr(elf, names, header.sh_name), ".nv_debug_info_reg_sass"));
    elf_end(elf);
    return g_bytes_new_from_bytes(cubin, header.sh_offset, header.sh_size);
}

static bool has_name(GBytes *map, const char *name) {
    return memmem(g_bytes_get_data(map, NULL), g_bytes_get_size(map), name, strlen(name) + 1);
}

static void registers_are_listed_under_the_name_in_the_dwarf(void **state) {
    plugin_code *code = load_code(state, LOAD_OPTIONS(.debug = true));
    g_autoptr(GBytes) cubin = g_bytes_new(code->cubin, code->cubin_size);
    plugin_code_free(code);
    g_autoptr(GBytes) mended = gp_register_map_drop_suffixes(cubin);
    g_autoptr(GBytes) before = register_map_of(cubin);
    g_autoptr(GBytes) after = register_map_of(mended);
    assert_false(has_name(before, "_Z1ff"));
    assert_true(has_name(after, "_Z1ff"));
    g_autoptr(GBytes) again = gp_register_map_drop_suffixes(mended);
    assert_true(g_bytes_equal(again, mended));
}

static void every_line_is_the_users(void **state) {
    g_autoptr(GRegex) place = g_regex_new("(?:\\.loc|inlined_at)\\s+(\\d+) (\\d+)", 0, 0, NULL);
    for (const char *const *compiler = PLUGIN_STRINGS("nvrtc", "nvcc"); *compiler; compiler++) {
        plugin_code *code = load_code(state, LOAD_OPTIONS(.compiler = *compiler));
        g_autoptr(GMatchInfo) match = NULL;
        assert_true(g_regex_match(place, code->ptx, 0, &match));
        for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_auto(GStrv) parts = g_match_info_fetch_all(match);
            g_autofree char *file =
                g_strdup_printf(".file\t%s \"%s\"", parts[1], test_path(*state, "f.cu"));
            ASSERT_CONTAINS(code->ptx, file);
            assert_in_range(g_ascii_strtoull(parts[2], NULL, 10), 2, 5);
        }
        plugin_code_free(code);
    }
}

static void a_change_is_a_range_for_profilers(void **state) {
    test_skip_under_sanitizer(); // under it, the test's profiler gets no range
    test_load_adder(test_runtime(state), "traced", 1);
    void *profiler = dlopen(g_getenv("NVTX_INJECTION64_PATH"), RTLD_NOW | RTLD_NOLOAD);
    assert_non_null(profiler);
    const char *ranges = dlsym(profiler, "profiler_ranges");
    ASSERT_CONTAINS(ranges, "(prepare(compile traced)(link))(load)(commit traced)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_change_is_a_range_for_profilers),
        TEST(a_debug_build_describes_its_locals),
        TEST(every_line_is_the_users),
        TEST(registers_are_listed_under_the_name_in_the_dwarf),
    };
    return RUN_TESTS(tests);
}
