#include "toolchain/object/arithmetic.h"

#include "toolchain/object/cubin.h"

#include <gelf.h>
#include <string.h>

enum {
    FAST_MATH = GP_ARITHMETIC_FLUSH_TO_ZERO | GP_ARITHMETIC_FAST_DIVISION | GP_ARITHMETIC_FAST_SQRT,
    ENTRY_LTO_IR = 8,
};

#define FATBIN_MAGIC 0xba55ed50U

// How each tool spells each departure.
static const struct {
    gp_arithmetic bit;
    const char *nvcc, *recorded, *linker;
} spellings[] = {
    {GP_ARITHMETIC_FLUSH_TO_ZERO, "--ftz", "-ftz=1", "-ftz=1"},
    {GP_ARITHMETIC_NO_FMA, "--fmad", "-fmad=0", "-fma=0"},
    {GP_ARITHMETIC_FAST_DIVISION, "--prec-div", "-prec_div=0", "-prec-div=0"},
    {GP_ARITHMETIC_FAST_SQRT, "--prec-sqrt", "-prec_sqrt=0", "-prec-sqrt=0"},
};

typedef struct fatbin_header {
    guint32 magic;
    guint16 version, header_size;
    guint64 size; // of the entries that follow
} fatbin_header;

// The rest of an LTO-IR entry's header holds the compiler's options, as text.
typedef struct entry_header {
    guint16 kind, version;
    guint32 header_size;
    guint64 size;
} entry_header;

typedef struct record {
    gboolean found;
    unsigned arithmetic;
} record;

static void read_entries(const guint8 *data, size_t size, record *result) {
    entry_header entry;
    for (size_t at = 0; size - at >= sizeof entry; at += entry.header_size + entry.size) {
        memcpy(&entry, data + at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > size - at ||
            entry.size > size - at - entry.header_size)
            return;
        if (entry.kind != ENTRY_LTO_IR)
            continue;
        unsigned arithmetic = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
            const char *option = spellings[i].recorded;
            if (memmem(data + at, entry.header_size, option, strlen(option)))
                arithmetic |= spellings[i].bit;
        }
        const gboolean mixed = result->found && result->arithmetic != arithmetic;
        *result = (record){TRUE, mixed ? GP_ARITHMETIC_MIXED : arithmetic};
    }
}

// An object that `ld -r` made has one fatbin after another.
static void read_fatbins(const guint8 *data, size_t size, record *result) {
    fatbin_header fatbin;
    for (size_t at = 0; size - at >= sizeof fatbin; at += fatbin.header_size + fatbin.size) {
        memcpy(&fatbin, data + at, sizeof fatbin);
        if (fatbin.magic != FATBIN_MAGIC || fatbin.header_size < sizeof fatbin ||
            fatbin.header_size > size - at || fatbin.size > size - at - fatbin.header_size)
            return;
        read_entries(data + at + fatbin.header_size, fatbin.size, result);
    }
}

static void read_object(GBytes *code, record *result) {
    size_t size = 0;
    const guint8 *file = g_bytes_get_data(code, &size);
    Elf *elf = gp_elf_open(code);
    size_t names = 0;
    const gboolean readable = elf && elf_getshdrstrndx(elf, &names) == 0;
    for (Elf_Scn *section = NULL; readable && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), "__nv_relfatbin") == 0 &&
            header.sh_offset <= size && header.sh_size <= size - header.sh_offset)
            read_fatbins(file + header.sh_offset, header.sh_size, result);
    }
    elf_end(elf);
}

// Damage is left for the linker to report.
static record read_record(const gp_source *source) {
    record result = {0};
    if (source->code && source->code_kind == GP_CODE_OBJECT)
        read_object(source->code, &result);
    else if (source->code && source->code_kind == GP_CODE_FATBIN)
        read_fatbins(g_bytes_get_data(source->code, NULL), g_bytes_get_size(source->code), &result);
    return result;
}

unsigned gp_arithmetic_of(const gp_source *source) {
    const record recorded = read_record(source);
    return recorded.found ? recorded.arithmetic : source->options->fast_math ? FAST_MATH : 0;
}

gboolean gp_records_arithmetic(const gp_source *source) {
    return read_record(source).found;
}

char *gp_arithmetic_conflict(const gp_source *a, const gp_source *b) {
    const unsigned first = gp_arithmetic_of(a);
    const unsigned second = gp_arithmetic_of(b);
    if ((first | second) & GP_ARITHMETIC_MIXED)
        return g_strdup_printf("the parts of %s differ in their floating-point options, and one "
                               "link has one setting",
                               (first & GP_ARITHMETIC_MIXED ? a : b)->name);
    if (first == second)
        return NULL;
    g_autoptr(GString) options = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if ((first ^ second) & spellings[i].bit)
            g_string_append_printf(options, "%s%s", options->len ? ", " : "", spellings[i].nvcc);
    }
    return g_strdup_printf("%s and %s differ in %s, and one link has one setting", a->name, b->name,
                           (first ^ second) == FAST_MATH ? "fast_math" : options->str);
}

void gp_arithmetic_add_link_options(unsigned arithmetic, GPtrArray *options) {
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (arithmetic & spellings[i].bit)
            gp_strings_add(options, "%s", spellings[i].linker);
    }
}
