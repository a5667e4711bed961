#include "toolchain/object/arithmetic.h"

#include "toolchain/object/fatbin_format.h"

#include <string.h>

enum {
    FAST_MATH = GP_ARITHMETIC_FLUSH_TO_ZERO | GP_ARITHMETIC_FAST_DIVISION | GP_ARITHMETIC_FAST_SQRT,
};

// How each tool spells each departure from the default arithmetic.
static const struct {
    gp_arithmetic bit;
    const char *nvcc, *recorded, *linker;
} spellings[] = {
    {GP_ARITHMETIC_FLUSH_TO_ZERO, "--ftz", "-ftz=1", "-ftz=1"},
    {GP_ARITHMETIC_NO_FMA, "--fmad", "-fmad=0", "-fma=0"},
    {GP_ARITHMETIC_FAST_DIVISION, "--prec-div", "-prec_div=0", "-prec-div=0"},
    {GP_ARITHMETIC_FAST_SQRT, "--prec-sqrt", "-prec_sqrt=0", "-prec-sqrt=0"},
};

typedef struct record {
    gboolean found;
    unsigned arithmetic;
} record;

// Damage is left for the linker to report.
static record read_record(const gp_source *source) {
    record result = {0};
    if (!source->code ||
        (source->code_kind != GP_CODE_OBJECT && source->code_kind != GP_CODE_FATBIN))
        return result;
    g_autoptr(GArray) entries =
        gp_fatbin_lto_entries(source->code, source->code_kind == GP_CODE_OBJECT);
    GP_EACH(const gp_fatbin_entry, entry, entries) {
        unsigned arithmetic = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
            const char *option = spellings[i].recorded;
            if (memmem(entry->options, entry->options_size, option, strlen(option)))
                arithmetic |= spellings[i].bit;
        }
        const gboolean mixed = result.found && result.arithmetic != arithmetic;
        result = (record){TRUE, mixed ? GP_ARITHMETIC_MIXED : arithmetic};
    }
    return result;
}

static unsigned read_options(const plugin_load_options *options) {
    unsigned arithmetic = options->fast_math ? FAST_MATH : 0;
    for (const char *const *flag = options->flags; flag && *flag; flag++) {
        if (g_str_has_suffix(*flag, "-use_fast_math"))
            arithmetic |= FAST_MATH;
    }
    for (const char *const *flag = options->flags; flag && *flag; flag++) {
        const char *name = *flag + strspn(*flag, "-");
        const char *value = strchr(name, '=') ? strchr(name, '=') + 1 : flag[1];
        for (size_t i = 0; value && i < G_N_ELEMENTS(spellings); i++) {
            if (!g_str_has_prefix(name, spellings[i].nvcc + strlen("--")))
                continue;
            const gp_arithmetic bit = spellings[i].bit;
            const gboolean set = g_str_equal(value, "true") == (bit == GP_ARITHMETIC_FLUSH_TO_ZERO);
            arithmetic = set ? arithmetic | bit : arithmetic & ~(unsigned)bit;
        }
    }
    return arithmetic;
}

unsigned gp_arithmetic_of(const gp_source *source) {
    const record recorded = read_record(source);
    return recorded.found ? recorded.arithmetic : read_options(source->options);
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
