#include "toolchain/cubin.h"

#include "base/error.h"

#include <gelf.h>
#include <string.h>

enum {
    TYPE_CUDA_VARIABLE = 13,
    OTHER_MANAGED = 0x04,
    OTHER_KERNEL = 0x10,
    OTHER_SHARED = 0x40,
    OTHER_CONSTANT = 0x80,
    INFO_WITH_SIZE = 4,
    INFO_FRAME = 0x11,
    INFO_STACK = 0x12,
    INFO_ARGUMENT = 0x17,
    INFO_REGISTERS = 0x2f,
    INFO_LARGE_ARGUMENT = 0x45,
};

typedef struct section {
    GElf_Shdr header;
    const char *name;
    const guint8 *data; // NULL if it takes no room in the file
    GArray *variables;  // of placed, or NULL
} section;

typedef struct placed {
    size_t offset;
    guint symbol;
} placed;

typedef struct reader {
    gp_cubin *cubin;
    section *sections;
    size_t count;
    const section *strings;
} reader;

static const char *string_at(const section *table, size_t offset) {
    if (!table->data || offset >= table->header.sh_size)
        return NULL;
    const char *text = (const char *)table->data + offset;
    return memchr(text, 0, table->header.sh_size - offset) ? text : NULL;
}

static gboolean takes_no_room(const section *s) {
    return s->header.sh_type == SHT_NOBITS || s->header.sh_type == SHT_NULL ||
           g_str_equal(s->name, ".nv.global") || g_str_has_prefix(s->name, ".nv.shared") ||
           g_str_has_prefix(s->name, ".nv_debug.shared") ||
           g_str_has_prefix(s->name, ".nv.local") || g_str_has_prefix(s->name, ".nv.merc");
}

static gboolean read_sections(reader *r, Elf *elf) {
    size_t size = 0;
    const guint8 *file = g_bytes_get_data(r->cubin->bytes, &size);
    size_t names = 0;
    if (elf_getshdrnum(elf, &r->count) || elf_getshdrstrndx(elf, &names) || names >= r->count)
        return FALSE;
    r->sections = g_new0(section, r->count);
    for (size_t i = 0; i < r->count; i++) {
        section *s = &r->sections[i];
        if (!gelf_getshdr(elf_getscn(elf, i), &s->header))
            return FALSE;
        if (s->header.sh_offset <= size && s->header.sh_size <= size - s->header.sh_offset)
            s->data = file + s->header.sh_offset;
    }
    for (size_t i = 0; i < r->count; i++) {
        r->sections[i].name = string_at(&r->sections[names], r->sections[i].header.sh_name);
        if (!r->sections[i].name)
            return FALSE;
    }
    for (size_t i = 0; i < r->count; i++) {
        section *s = &r->sections[i];
        if (takes_no_room(s))
            s->data = NULL;
        else if (!s->data)
            return FALSE;
    }
    return TRUE;
}

static gp_symbol_kind kind_of(const Elf64_Sym *raw) {
    switch (ELF64_ST_TYPE(raw->st_info)) {
    case STT_FUNC:
        return raw->st_other & OTHER_KERNEL ? GP_SYMBOL_KERNEL : GP_SYMBOL_FUNCTION;
    case STT_OBJECT:
    case TYPE_CUDA_VARIABLE:
        return raw->st_other & OTHER_SHARED     ? GP_SYMBOL_SHARED
               : raw->st_other & OTHER_CONSTANT ? GP_SYMBOL_CONSTANT
                                                : GP_SYMBOL_GLOBAL;
    default:
        return GP_SYMBOL_OTHER;
    }
}

static void append(GArray **array, const void *element, guint size) {
    if (!*array)
        *array = g_array_new(FALSE, FALSE, size);
    g_array_append_vals(*array, element, 1);
}

static gboolean read_symbols(reader *r, const section *table) {
    if (!table->data || table->header.sh_size < sizeof(Elf64_Sym) ||
        table->header.sh_link >= r->count)
        return FALSE;
    r->strings = &r->sections[table->header.sh_link];
    r->cubin->count = (guint)(table->header.sh_size / sizeof(Elf64_Sym));
    r->cubin->symbols = g_new0(gp_symbol, r->cubin->count);
    for (guint i = 0; i < r->cubin->count; i++) {
        Elf64_Sym raw;
        memcpy(&raw, table->data + i * sizeof raw, sizeof raw);
        gp_symbol *symbol = &r->cubin->symbols[i];
        *symbol = (gp_symbol){
            .name = string_at(r->strings, raw.st_name),
            .kind = kind_of(&raw),
            .defined = raw.st_shndx != SHN_UNDEF,
            .local = ELF64_ST_BIND(raw.st_info) == STB_LOCAL,
            .weak = ELF64_ST_BIND(raw.st_info) == STB_WEAK,
            .managed = (raw.st_other & OTHER_MANAGED) != 0,
            .size = raw.st_size,
        };
        if (!symbol->name)
            return FALSE;
        const gboolean stored =
            symbol->kind == GP_SYMBOL_GLOBAL || symbol->kind == GP_SYMBOL_CONSTANT;
        section *home = stored && raw.st_shndx < r->count ? &r->sections[raw.st_shndx] : NULL;
        if (!home || !home->data)
            continue;
        if (raw.st_value > home->header.sh_size ||
            raw.st_size > home->header.sh_size - raw.st_value)
            return FALSE;
        symbol->data = home->data + raw.st_value;
        append(&home->variables, &(placed){raw.st_value, i}, sizeof(placed));
    }
    return TRUE;
}

// For a placed or a gp_relocation, which both start with their offset.
static int by_offset(const void *a, const void *b) {
    const size_t first = *(const size_t *)a;
    const size_t second = *(const size_t *)b;
    return (first > second) - (first < second);
}

// The last variable that starts at or before `offset`, in an array sorted by offset.
static const placed *variable_at(const GArray *variables, size_t offset) {
    guint low = 0;
    for (guint high = variables->len; high - low > 1;) {
        const guint middle = low + (high - low) / 2;
        *(g_array_index(variables, placed, middle).offset <= offset ? &low : &high) = middle;
    }
    return &g_array_index(variables, placed, low);
}

static void read_relocations(const reader *r, const section *table) {
    GArray *variables =
        table->header.sh_info < r->count ? r->sections[table->header.sh_info].variables : NULL;
    if (!variables)
        return;
    g_array_sort(variables, by_offset);
    const size_t step = table->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; at + step <= table->header.sh_size; at += step) {
        Elf64_Rel raw;
        memcpy(&raw, table->data + at, sizeof raw);
        const placed *place = variable_at(variables, raw.r_offset);
        gp_symbol *holder = &r->cubin->symbols[place->symbol];
        const gp_relocation found = {raw.r_offset - place->offset, (guint)ELF64_R_SYM(raw.r_info)};
        if (found.offset < holder->size && holder->size - found.offset >= sizeof(guint64) &&
            found.target < r->cubin->count)
            append(&holder->relocations, &found, sizeof found);
    }
}

// A function's own attributes name its code's section, which names its symbol.
static gp_symbol *owner_of(const reader *r, const section *info) {
    enum { SYMBOL_MASK = 0xffffff };
    const size_t code = info->header.sh_info;
    const guint index =
        code && code < r->count ? r->sections[code].header.sh_info & SYMBOL_MASK : 0;
    return index && index < r->cubin->count ? &r->cubin->symbols[index] : NULL;
}

// Each attribute is a format, a code and 16 bits, which in one format count the bytes that follow.
static void read_info(const reader *r, const section *info) {
    gp_symbol *owner = owner_of(r, info);
    for (size_t at = 0; at + 4 <= info->header.sh_size;) {
        const guint8 *attribute = info->data + at;
        const size_t size = attribute[0] == INFO_WITH_SIZE ? attribute[2] | attribute[3] << 8 : 0;
        at += 4 + size;
        if (owner && (attribute[1] == INFO_ARGUMENT || attribute[1] == INFO_LARGE_ARGUMENT))
            owner->arguments++;
        guint32 pair[2];
        if (owner || size != sizeof pair || at > info->header.sh_size)
            continue;
        memcpy(pair, attribute + 4, sizeof pair);
        gp_symbol *symbol = pair[0] < r->cubin->count ? &r->cubin->symbols[pair[0]] : NULL;
        if (symbol && attribute[1] == INFO_REGISTERS)
            symbol->registers = pair[1];
        else if (symbol && attribute[1] == INFO_FRAME)
            symbol->frame = pair[1];
        else if (symbol && attribute[1] == INFO_STACK)
            symbol->stack = pair[1];
    }
}

// Both hold pairs of 32-bit words. The call graph has several lists, each after a pair of 0 and a
// negative number; list -1 is the direct calls.
static void read_pairs(const reader *r, const section *table, gboolean call_graph) {
    gboolean direct = FALSE;
    guint32 pair[2];
    for (size_t at = 0; at + sizeof pair <= table->header.sh_size; at += sizeof pair) {
        memcpy(pair, table->data + at, sizeof pair);
        if (pair[0] == 0)
            direct = pair[1] == G_MAXUINT32;
        else if (pair[0] < r->cubin->count && !call_graph)
            r->cubin->symbols[pair[0]].prototype = string_at(r->strings, pair[1]);
        else if (pair[0] < r->cubin->count && direct && pair[1] < r->cubin->count)
            append(&r->cubin->symbols[pair[0]].callees, &pair[1], sizeof(guint));
    }
}

static gboolean read_all(reader *r, Elf *elf) {
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != EM_CUDA ||
        gelf_getclass(elf) != ELFCLASS64 || !read_sections(r, elf))
        return FALSE;
    for (size_t i = 0; i < r->count && !r->strings; i++) {
        if (r->sections[i].header.sh_type == SHT_SYMTAB && !read_symbols(r, &r->sections[i]))
            return FALSE;
    }
    for (size_t i = 0; i < r->count && r->strings; i++) {
        const section *s = &r->sections[i];
        if (!s->data)
            continue;
        if (s->header.sh_type == SHT_RELA || s->header.sh_type == SHT_REL)
            read_relocations(r, s);
        else if (g_str_has_prefix(s->name, ".nv.info"))
            read_info(r, s);
        else if (g_str_equal(s->name, ".nv.callgraph") || g_str_equal(s->name, ".nv.prototype"))
            read_pairs(r, s, g_str_equal(s->name, ".nv.callgraph"));
        else if (g_str_has_prefix(s->name, ".nv.constant") &&
                 !g_str_has_prefix(s->name, ".nv.constant0"))
            r->cubin->constant_bytes += s->header.sh_size;
    }
    for (guint i = 0; i < r->cubin->count; i++) {
        if (r->cubin->symbols[i].relocations)
            g_array_sort(r->cubin->symbols[i].relocations, by_offset);
    }
    return r->strings != NULL;
}

static void *start_libelf(G_GNUC_UNUSED void *nothing) {
    elf_version(EV_CURRENT);
    return NULL;
}

gp_cubin *gp_cubin_read(GBytes *bytes, GError **error) {
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_libelf, NULL);
    g_autoptr(gp_cubin) cubin = g_new0(gp_cubin, 1);
    cubin->bytes = g_bytes_ref(bytes);
    reader r = {.cubin = cubin};
    Elf *elf = elf_memory((char *)g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    const gboolean whole = elf && read_all(&r, elf);
    elf_end(elf);
    for (size_t i = 0; r.sections && i < r.count; i++)
        g_clear_pointer(&r.sections[i].variables, g_array_unref);
    g_free(r.sections);
    if (!whole) {
        gp_fail(error, PLUGIN_ERROR_SOURCE, "this is not a whole cubin");
        return NULL;
    }
    return g_steal_pointer(&cubin);
}

void gp_cubin_free(gp_cubin *cubin) {
    for (guint i = 0; i < cubin->count; i++) {
        g_clear_pointer(&cubin->symbols[i].relocations, g_array_unref);
        g_clear_pointer(&cubin->symbols[i].callees, g_array_unref);
    }
    g_free(cubin->symbols);
    g_bytes_unref(cubin->bytes);
    g_free(cubin);
}
