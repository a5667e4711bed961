// Reading what nvcc made of tests/fuzz/code/inputs/seed.cu.
#include "expect.h"

#include "base/error.h"
#include "base/file.h"
#include "process/wire.h"
#include "toolchain/link/tool_notes.h"
#include "toolchain/object/object.h"
#include "toolchain/object/section.h"

#include <elf.h>
#include <string.h>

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

// A copy of the seed, to be edited in place.
static GBytes *copy_seed(void) {
    g_autoptr(GBytes) seed = read_seed();
    return g_bytes_new(g_bytes_get_data(seed, NULL), g_bytes_get_size(seed));
}

// The contents of the section of this name.
static void *section_named(GBytes *bytes, const char *name) {
    char *file = (char *)g_bytes_get_data(bytes, NULL);
    const Elf64_Ehdr *header = (void *)file;
    const Elf64_Shdr *sections = (void *)(file + header->e_shoff);
    const char *names = file + sections[header->e_shstrndx].sh_offset;
    size_t i = 0;
    while (i < header->e_shnum && strcmp(names + sections[i].sh_name, name) != 0)
        i++;
    assert_true(i < header->e_shnum);
    return file + sections[i].sh_offset;
}

static guint index_of(GBytes *bytes, const char *name) {
    g_autoptr(gp_cubin) cubin = gp_cubin_read(bytes, NULL);
    guint i = 0;
    while (i < cubin->count && strcmp(cubin->symbols[i].name, name) != 0)
        i++;
    assert_true(i < cubin->count);
    return i;
}

static void expect_refusal(GBytes *bytes, const char *words) {
    g_autoptr(GError) error = NULL;
    assert_null(gp_cubin_read(bytes, &error));
    assert_int_equal(gp_error_status(error), PLUGIN_ERROR_SOURCE);
    ASSERT_CONTAINS(error->message, words);
}

UNIT_TEST(a_symbols_space_is_a_field_and_internal_symbols_are_no_variables) {
    static const struct {
        unsigned char other;
        gp_symbol_kind kind;
    } cases[] = {
        {0x20, GP_SYMBOL_GLOBAL},   {0x24, GP_SYMBOL_GLOBAL}, // managed
        {0x40, GP_SYMBOL_SHARED},   {0x60, GP_SYMBOL_OTHER},  // local memory
        {0x80, GP_SYMBOL_CONSTANT}, {0x81, GP_SYMBOL_OTHER},  // internal
        {0xa0, GP_SYMBOL_OTHER},                              // reserved shared memory
        {0x00, GP_SYMBOL_GLOBAL},                             // as its section says
    };
    g_autoptr(GBytes) bytes = copy_seed();
    const guint index = index_of(bytes, "calls");
    Elf64_Sym *calls = (Elf64_Sym *)section_named(bytes, ".symtab") + index;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        calls->st_other = cases[i].other;
        g_autoptr(gp_cubin) cubin = gp_cubin_read(bytes, NULL);
        assert_int_equal(cubin->symbols[index].kind, cases[i].kind);
    }
}

UNIT_TEST(an_unknown_space_or_type_of_symbol_is_refused) {
    g_autoptr(GBytes) bytes = copy_seed();
    Elf64_Sym *calls = (Elf64_Sym *)section_named(bytes, ".symtab") + index_of(bytes, "calls");
    calls->st_other = 0xc0;
    expect_refusal(bytes, "'calls' has a memory space");
    calls->st_other = 0x20;
    calls->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_HIPROC);
    expect_refusal(bytes, "'calls' has a type");
}

UNIT_TEST(a_relocation_that_is_no_whole_address_is_refused) {
    enum { ADDRESS_32 = 0x01, FIRST_BYTE = 0x54, UNASSIGNED = 0x7777 };
    g_autoptr(GBytes) bytes = copy_seed();
    Elf64_Rela *first = section_named(bytes, ".rela.nv.global.init");
    first->r_info = ELF64_R_INFO(ELF64_R_SYM(first->r_info), UNASSIGNED);
    expect_refusal(bytes, "relocation of type 30583");
    first->r_info = ELF64_R_INFO(ELF64_R_SYM(first->r_info), ADDRESS_32);
    expect_refusal(bytes, "only 64-bit addresses");
    first->r_info = ELF64_R_INFO(ELF64_R_SYM(first->r_info), FIRST_BYTE);
    expect_refusal(bytes, "only part of an address");
}

// The size of the note that is left.
static size_t drop_note(GBytes *bytes, GHashTable *seen) {
    gp_drop_repeated_tool_note((char *)g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                               seen);
    g_autoptr(gp_cubin) cubin = gp_cubin_read(bytes, NULL);
    assert_non_null(cubin);
    gp_section note;
    assert_true(gp_find_sections(bytes, ".note.nv.tkinfo", &note) > 0);
    return note.size;
}

UNIT_TEST(only_a_repeated_note_of_the_tools_is_dropped) {
    g_autoptr(GBytes) first = copy_seed();
    g_autoptr(GBytes) same = copy_seed();
    g_autoptr(GBytes) other = copy_seed();
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    const size_t size = drop_note(first, seen);
    assert_int_not_equal(size, 0);
    assert_int_equal(drop_note(same, seen), 0);
    ((char *)section_named(other, ".note.nv.tkinfo"))[size - 1] ^= 1;
    assert_int_equal(drop_note(other, seen), size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_describe_the_object),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(a_host_program_is_no_cubin),
        cmocka_unit_test(a_symbols_space_is_a_field_and_internal_symbols_are_no_variables),
        cmocka_unit_test(an_unknown_space_or_type_of_symbol_is_refused),
        cmocka_unit_test(a_relocation_that_is_no_whole_address_is_refused),
        cmocka_unit_test(only_a_repeated_note_of_the_tools_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
