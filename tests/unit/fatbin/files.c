// Finding the PTX in files from nvcc, which meson.build makes.
#include "../core/expect.h"

#include "base/containers.h"
#include "base/error.h"
#include "base/file.h"
#include "toolchain/object/fatbin.h"
#include "toolchain/object/fatbin_format.h"

#include <gelf.h>
#include <string.h>

// Places in a fatbin: its own fields, then those of its first entry.
enum {
    VERSION_AT = 4,
    SIZE_AT = 8,
    ENTRY_AT = 16,
    HEADER_SIZE_AT = ENTRY_AT + 4,
    PAYLOAD_SIZE_AT = ENTRY_AT + 8,
    PACKED_SIZE_AT = ENTRY_AT + 16,
    OPTIONS_AT = ENTRY_AT + 20,
    KEY_AT = ENTRY_AT + 48,
    UNPACKED_SIZE_AT = ENTRY_AT + 56,
    OPTIONS_SIZE_AT = ENTRY_AT + 68, // unless the entry has a name, as -lineinfo gives it
};

static const char *path_of(const char *name) {
    return test_build_path("tests/unit/fatbin", name);
}

static GBytes *input(const char *name) {
    GBytes *bytes = gp_read_file(path_of(name), G_MAXINT, NULL);
    assert_non_null(bytes);
    return bytes;
}

static void expect_failure(GBytes *code, gp_code_kind kind, const char *architecture,
                           plugin_status status, const char *words) {
    g_autoptr(GError) error = NULL;
    gp_embedded_ptx ptx = {0};
    assert_false(gp_find_ptx(code, kind, architecture, &ptx, &error));
    ASSERT_CONTAINS(error->message, words);
    assert_int_equal(gp_error_status(error), status);
    assert_true(!ptx.text && !ptx.options);
}

static gp_code_kind kind_of(const char *name) {
    return g_str_has_suffix(name, ".o") ? GP_CODE_OBJECT : GP_CODE_FATBIN;
}

static void expect_none(const char *name, const char *architecture, const char *reason) {
    g_autoptr(GBytes) code = input(name);
    expect_failure(code, kind_of(name), architecture, PLUGIN_ERROR_NOT_FOUND, reason);
}

static void expect_target(const char *name, const char *architecture, const char *target) {
    g_autoptr(GBytes) code = input(name);
    g_auto(gp_embedded_ptx) ptx = {0};
    assert_true(gp_find_ptx(code, kind_of(name), architecture, &ptx, NULL));
    g_autofree char *line = g_strdup_printf(".target %s\n", target);
    ASSERT_CONTAINS(ptx.text, line);
    ASSERT_CONTAINS(ptx.text, ".entry _Z5scalePff");
    ASSERT_CONTAINS(ptx.text, "ret;");
}

UNIT_TEST(each_compression_is_read) {
    expect_target("plain.fatbin", "sm_90", "sm_90");
    expect_target("zstd.o", "sm_90", "sm_90");
    expect_target("lz4.fatbin", "sm_75", "sm_75");
}

UNIT_TEST(the_newest_ptx_that_runs_is_taken) {
    expect_target("lz4.fatbin", "sm_90a", "sm_90a");
    expect_target("lz4.fatbin", "sm_100", "sm_100f");
    expect_target("lz4.fatbin", "sm_103a", "sm_100f");
    expect_target("lz4.fatbin", "sm_110", "sm_75");
    expect_target("lz4.fatbin", "sm_121", "sm_120");
    expect_none("zstd.o", "sm_89", "it holds no PTX for sm_89");
}

UNIT_TEST(older_ptx_does_not_stand_for_newer_machine_code) {
    expect_none("lz4.fatbin", "sm_80", "is for compute_80, but its PTX for compute_75");
    expect_none("lz4.fatbin", "sm_86", "is for compute_80, but its PTX for compute_75");
    expect_none("lz4.fatbin", "sm_120", "is for compute_120a, but its PTX for compute_120");
    expect_target("lz4.fatbin", "sm_87", "sm_75"); // which cannot run sm_80's code
    expect_target("lz4.fatbin", "sm_90", "sm_75"); // whose cubin is from that PTX
}

UNIT_TEST(only_one_relocatable_fatbin_will_do) {
    expect_none("whole.o", "sm_90", "not relocatable");
    expect_none("joined.o", "sm_90", "several fatbins");
    expect_none("mixed.o", "sm_90", "several fatbins");
    g_autoptr(GBytes) host_only = gp_read_file("/proc/self/exe", G_MAXINT, NULL);
    expect_failure(host_only, GP_CODE_OBJECT, "sm_90", PLUGIN_ERROR_NOT_FOUND, "no device code");
}

static GBytes *machine_code(GBytes *cubin) {
    char *file = (char *)g_bytes_get_data(cubin, NULL);
    Elf *elf = elf_memory(file, g_bytes_get_size(cubin));
    GByteArray *code = g_byte_array_new();
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            g_byte_array_append(code, (guint8 *)file + header.sh_offset, (guint)header.sh_size);
    }
    elf_end(elf);
    assert_true(code->len > 0);
    return g_byte_array_free_to_bytes(code);
}

static GBytes *assemble(const char *text, const GPtrArray *options) {
    g_autoptr(GPtrArray) command = gp_strings_new();
    const char *const fixed[] = {(GP_CUDA_ROOT "/bin/ptxas"), "-c", "-arch=sm_90",
                                 path_of("found.ptx"),        "-o", path_of("found.cubin")};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        gp_strings_add(command, "%s", fixed[i]);
    for (guint i = 0; options && i < options->len; i++)
        gp_strings_add(command, "%s", (const char *)options->pdata[i]);
    assert_true(g_file_set_contents(path_of("found.ptx"), text, -1, NULL));
    int status = -1;
    g_spawn_sync(NULL, (char **)gp_strings_vector(command), NULL, 0, NULL, NULL, NULL, NULL,
                 &status, NULL);
    assert_int_equal(status, 0);
    g_autoptr(GBytes) cubin = input("found.cubin");
    return machine_code(cubin);
}

UNIT_TEST(the_text_and_options_give_nvccs_machine_code) {
    g_autoptr(GBytes) object = input("zstd.o");
    g_auto(gp_embedded_ptx) ptx = {0};
    assert_true(gp_find_ptx(object, GP_CODE_OBJECT, "sm_90", &ptx, NULL));
    ASSERT_GIVES(g_strjoinv(" ", (char **)gp_strings_vector(ptx.options)),
                 "--opt-level=1 --def-load-cache=cg --maxrregcount=32 --generate-line-info");

    g_autoptr(GBytes) fatbin = gp_fatbin_of_object(object, NULL);
    g_autoptr(GArray) entries = gp_fatbin_entries(fatbin, NULL);
    const gp_fatbin_entry *entry = &g_array_index(entries, gp_fatbin_entry, 0);
    g_autoptr(GBytes) cubin = gp_fatbin_unpack(entry + (entry->kind != GP_FATBIN_CUBIN), NULL);
    g_autoptr(GBytes) expected = machine_code(cubin);
    g_autoptr(GBytes) with_options = assemble(ptx.text, ptx.options);
    g_autoptr(GBytes) without = assemble(ptx.text, NULL);
    assert_true(g_bytes_equal(with_options, expected));
    assert_false(g_bytes_equal(without, expected));
}

UNIT_TEST(every_truncation_is_damage) {
    for (const char *const *name = PLUGIN_STRINGS("zstd.o", "plain.fatbin"); *name; name++) {
        g_autoptr(GBytes) code = input(*name);
        for (size_t size = 0; size < g_bytes_get_size(code); size++) {
            g_autoptr(GBytes) start = g_bytes_new(g_bytes_get_data(code, NULL), size);
            expect_failure(start, kind_of(*name), "sm_90", PLUGIN_ERROR_SOURCE, "cut short");
        }
    }
}

static void put(GByteArray *fatbin, size_t offset, guint32 value) {
    memcpy(fatbin->data + offset, &value, sizeof value);
}

// A fatbin whose one entry is the PTX that comes first in a file.
static GByteArray *first_ptx(const char *name) {
    g_autoptr(GBytes) code = input(name);
    g_autoptr(GBytes) fatbin =
        kind_of(name) == GP_CODE_OBJECT ? gp_fatbin_of_object(code, NULL) : g_bytes_ref(code);
    const guint8 *data = g_bytes_get_data(fatbin, NULL);
    GByteArray *copy = g_byte_array_append(g_byte_array_new(), data, ENTRY_AT);
    for (const guint8 *entry = data + ENTRY_AT;;) {
        guint32 words[3]; // the kind, and the sizes of header and payload
        memcpy(words, entry, sizeof words);
        const guint32 length = words[1] + words[2];
        if (entry[0] == GP_FATBIN_PTX) {
            put(copy, SIZE_AT, length);
            return g_byte_array_append(copy, entry, length);
        }
        entry += length;
    }
}

// Takes `fatbin`.
static void expect_refused(GByteArray *fatbin, plugin_status status, const char *words) {
    g_autoptr(GBytes) code = g_byte_array_free_to_bytes(fatbin);
    expect_failure(code, GP_CODE_FATBIN, "sm_120a", status, words);
}

static GByteArray *patched(const char *name, size_t offset, guint32 value) {
    GByteArray *fatbin = first_ptx(name);
    put(fatbin, offset, value);
    return fatbin;
}

UNIT_TEST(a_wrong_size_or_offset_is_damage) {
    const size_t fields[] = {SIZE_AT,        HEADER_SIZE_AT, PAYLOAD_SIZE_AT,
                             PACKED_SIZE_AT, OPTIONS_AT,     UNPACKED_SIZE_AT};
    for (const char *const *name = PLUGIN_STRINGS("zstd.o", "lz4.fatbin"); *name; name++) {
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            expect_refused(patched(*name, fields[i], G_MAXUINT32), PLUGIN_ERROR_SOURCE, "damaged");
        expect_refused(patched(*name, HEADER_SIZE_AT, 0), PLUGIN_ERROR_SOURCE, "fatbin");
        expect_refused(patched(*name, PACKED_SIZE_AT, 40), PLUGIN_ERROR_SOURCE, "compressed");
        expect_refused(patched(*name, UNPACKED_SIZE_AT, 40), PLUGIN_ERROR_SOURCE, "compressed");
    }
    expect_refused(patched("plain.fatbin", OPTIONS_SIZE_AT, 100), PLUGIN_ERROR_SOURCE, "fatbin");
    expect_refused(patched("plain.fatbin", 200, 0), PLUGIN_ERROR_SOURCE, "its PTX is damaged");
}

UNIT_TEST(an_unknown_form_is_no_damage) {
    expect_refused(patched("zstd.o", VERSION_AT, 2), PLUGIN_ERROR_NOT_FOUND, "unknown version");
    expect_refused(patched("zstd.o", KEY_AT, 1), PLUGIN_ERROR_NOT_FOUND, "unknown form");
    expect_refused(patched("plain.fatbin", UNPACKED_SIZE_AT, 1), PLUGIN_ERROR_NOT_FOUND,
                   "unknown form");
}

UNIT_TEST(two_modules_for_one_architecture_give_none) {
    GByteArray *fatbin = first_ptx("plain.fatbin");
    g_autoptr(GByteArray) other = first_ptx("zstd.o");
    g_byte_array_append(fatbin, other->data + ENTRY_AT, other->len - ENTRY_AT);
    put(fatbin, SIZE_AT, fatbin->len - ENTRY_AT);
    expect_refused(fatbin, PLUGIN_ERROR_NOT_FOUND, "several PTX modules");
}

UNIT_TEST(the_unpacked_size_is_bounded) {
    const guint32 padding = 2 << 20; // enough for LZ4 to come to that size
    GByteArray *fatbin =
        patched("lz4.fatbin", UNPACKED_SIZE_AT, (GP_FATBIN_MAX_UNPACKED_MIB << 20) + 1);
    g_byte_array_set_size(fatbin, fatbin->len + padding);
    guint32 header_size = 0;
    memcpy(&header_size, fatbin->data + HEADER_SIZE_AT, sizeof header_size);
    put(fatbin, SIZE_AT, fatbin->len - ENTRY_AT);
    put(fatbin, PAYLOAD_SIZE_AT, fatbin->len - ENTRY_AT - header_size);
    put(fatbin, PACKED_SIZE_AT, padding);
    expect_refused(fatbin, PLUGIN_ERROR_NOT_FOUND, "over 256 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_compression_is_read),
        cmocka_unit_test(the_newest_ptx_that_runs_is_taken),
        cmocka_unit_test(older_ptx_does_not_stand_for_newer_machine_code),
        cmocka_unit_test(only_one_relocatable_fatbin_will_do),
        cmocka_unit_test(the_text_and_options_give_nvccs_machine_code),
        cmocka_unit_test(every_truncation_is_damage),
        cmocka_unit_test(a_wrong_size_or_offset_is_damage),
        cmocka_unit_test(an_unknown_form_is_no_damage),
        cmocka_unit_test(two_modules_for_one_architecture_give_none),
        cmocka_unit_test(the_unpacked_size_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
