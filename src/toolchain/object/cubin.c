#include "toolchain/object/cubin.h"

#include "base/containers.h"
#include "base/error.h"

#include <gelf.h>
#include <string.h>

enum {
    TYPE_TEXTURE = 10,
    TYPE_SURFACE = 11,
    TYPE_SAMPLER = 12,
    TYPE_CUDA_VARIABLE = 13,
    OTHER_MANAGED = 0x04,
    OTHER_KERNEL = 0x10,
    OTHER_SPACE_SHIFT = 5,
    INFO_WITH_SIZE = 4,
    INFO_FRAME = 0x11,
    INFO_STACK = 0x12,
    INFO_ARGUMENT = 0x17,
    INFO_REGISTERS = 0x2f,
    INFO_LARGE_ARGUMENT = 0x45,
};

// The top three bits of a variable's st_other. The final link clears them.
typedef enum memory_space {
    SPACE_NONE,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_RESERVED_SHARED, // the driver's own part of shared memory
    SPACE_UNKNOWN,
} memory_space;

// The relocations that put a 64-bit address in an initialiser. An unaligned one takes eight, one
// for each byte, whose types count up from `first_byte`.
static const struct {
    guint whole, first_byte;
} address_relocations[] = {
    {0x02, 0x4c}, // in its own memory space; a function's, below sm_90
    {0x04, 0x54}, // generic
    {0x23, 0x5c}, // a kernel's descriptor
    {0x66, 0x68}, // a function's, from sm_90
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
    gboolean relocatable;
    GError **error; // for what is well formed but unknown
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
        if (gp_range_fits(s->header.sh_offset, s->header.sh_size, size))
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

static memory_space space_of(const Elf64_Sym *raw, const section *home) {
    static const struct {
        const char *prefix;
        memory_space space;
    } sections[] = {
        {".nv.global", SPACE_GLOBAL},
        {".nv.constant", SPACE_CONSTANT},
        {".nv.shared.reserved", SPACE_RESERVED_SHARED},
        {".nv.shared", SPACE_SHARED},
        {".nv.local", SPACE_LOCAL},
    };
    const int declared = raw->st_other >> OTHER_SPACE_SHIFT;
    if (declared || !home)
        return (memory_space)MIN(declared, SPACE_UNKNOWN);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (g_str_has_prefix(home->name, sections[i].prefix))
            return sections[i].space;
    }
    return SPACE_UNKNOWN;
}

// A linked cubin may hold anything, since only the symbols of its relocatable inputs are looked up.
static gboolean refuse_symbol(const reader *r, const gp_symbol *symbol, const char *what) {
    return !r->relocatable ||
           gp_fail(r->error, PLUGIN_ERROR_SOURCE,
                   "the symbol '%s' has a %s that gpuplug does not know; update gpuplug",
                   symbol->name, what);
}

static gboolean classify_variable(const reader *r, const Elf64_Sym *raw, const section *home,
                                  gp_symbol *symbol) {
    static const gp_symbol_kind kinds[SPACE_UNKNOWN] = {[SPACE_GLOBAL] = GP_SYMBOL_GLOBAL,
                                                        [SPACE_SHARED] = GP_SYMBOL_SHARED,
                                                        [SPACE_CONSTANT] = GP_SYMBOL_CONSTANT};
    const memory_space space = space_of(raw, home);
    if (space == SPACE_UNKNOWN)
        return refuse_symbol(r, symbol, "memory space");
    // The assembler's own symbols, such as a kernel's parameter block, a jump table or the
    // constants of pow(), are internal, and the linker drops them.
    if (ELF64_ST_VISIBILITY(raw->st_other) != STV_INTERNAL)
        symbol->kind = kinds[space];
    return TRUE;
}

// Sets the symbol's kind, unless that is GP_SYMBOL_OTHER.
static gboolean classify(const reader *r, const Elf64_Sym *raw, const section *home,
                         gp_symbol *symbol) {
    switch (ELF64_ST_TYPE(raw->st_info)) {
    case STT_FUNC:
        symbol->kind = raw->st_other & OTHER_KERNEL ? GP_SYMBOL_KERNEL : GP_SYMBOL_FUNCTION;
        return TRUE;
    case STT_OBJECT:
    case TYPE_CUDA_VARIABLE:
        return classify_variable(r, raw, home, symbol);
    case STT_NOTYPE:
    case STT_SECTION:
    case STT_FILE:
    case TYPE_TEXTURE:
    case TYPE_SURFACE:
    case TYPE_SAMPLER:
        return TRUE;
    default:
        return refuse_symbol(r, symbol, "type");
    }
}

// NULL for a symbol that is in no section. Section numbers past 16 bits are in the table
// `extended`.
static section *home_of(const reader *r, const Elf64_Sym *raw, guint symbol,
                        const section *extended) {
    Elf64_Word index = raw->st_shndx < SHN_LORESERVE ? raw->st_shndx : 0;
    if (raw->st_shndx == SHN_XINDEX && extended && symbol < extended->header.sh_size / sizeof index)
        memcpy(&index, extended->data + symbol * sizeof index, sizeof index);
    return index && index < r->count ? &r->sections[index] : NULL;
}

static const section *find_section(const reader *r, Elf64_Word type) {
    for (size_t i = 0; i < r->count; i++) {
        if (r->sections[i].header.sh_type == type && r->sections[i].data)
            return &r->sections[i];
    }
    return NULL;
}

static void append(GArray **array, const void *element, guint size) {
    if (!*array)
        *array = g_array_new(FALSE, FALSE, size);
    g_array_append_vals(*array, element, 1);
}

static gboolean read_symbols(reader *r) {
    const section *table = find_section(r, SHT_SYMTAB);
    const section *extended = find_section(r, SHT_SYMTAB_SHNDX);
    if (!table || table->header.sh_size < sizeof(Elf64_Sym) || table->header.sh_link >= r->count)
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
            .defined = raw.st_shndx != SHN_UNDEF,
            .local = ELF64_ST_BIND(raw.st_info) == STB_LOCAL,
            .weak = ELF64_ST_BIND(raw.st_info) == STB_WEAK,
            .managed = (raw.st_other & OTHER_MANAGED) != 0,
            .size = raw.st_size,
        };
        section *home = home_of(r, &raw, i, extended);
        if (!symbol->name || !classify(r, &raw, home, symbol))
            return FALSE;
        const gboolean stored =
            symbol->kind == GP_SYMBOL_GLOBAL || symbol->kind == GP_SYMBOL_CONSTANT;
        if (!stored || !symbol->size || !home || !home->data)
            continue;
        if (!gp_range_fits(raw.st_value, raw.st_size, home->header.sh_size))
            return FALSE;
        symbol->data = home->data + raw.st_value;
        symbol->data_size = symbol->size;
        append(&home->variables, &(placed){raw.st_value, i}, sizeof(placed));
    }
    return TRUE;
}

// Compares two `placed` or two gp_relocations, which both start with their offset.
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

// Which byte of an address a relocation starts to fill, and how many; FALSE for any other type.
static gboolean decode_relocation(guint type, size_t *byte, size_t *width) {
    for (size_t i = 0; i < G_N_ELEMENTS(address_relocations); i++) {
        const gboolean whole = type == address_relocations[i].whole;
        *byte = whole ? 0 : type - address_relocations[i].first_byte;
        *width = whole ? sizeof(guint64) : 1;
        if (*byte < sizeof(guint64))
            return TRUE;
    }
    return FALSE;
}

// Only the relocations of variables matter here; those of code are the linker's business.
static gboolean read_relocations(const reader *r, const section *table) {
    GArray *variables =
        table->header.sh_info < r->count ? r->sections[table->header.sh_info].variables : NULL;
    if (!variables || !r->relocatable)
        return TRUE;
    g_array_sort(variables, by_offset);
    const size_t step = table->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    size_t addresses = 0;
    size_t filled = 0;
    for (size_t at = 0; at + step <= table->header.sh_size; at += step) {
        Elf64_Rel raw;
        memcpy(&raw, table->data + at, sizeof raw);
        const placed *place = variable_at(variables, raw.r_offset);
        gp_symbol *holder = &r->cubin->symbols[place->symbol];
        const gp_relocation found = {raw.r_offset - place->offset, (guint)ELF64_R_SYM(raw.r_info),
                                     0};
        const guint type = (guint)ELF64_R_TYPE(raw.r_info);
        if (found.offset >= holder->size || type == 0)
            continue;
        size_t byte = 0;
        size_t width = 0;
        if (!decode_relocation(type, &byte, &width))
            return gp_fail(r->error, PLUGIN_ERROR_SOURCE,
                           "the initialiser of '%s' has a relocation of type %u, which gpuplug "
                           "does not know; only 64-bit addresses are supported",
                           holder->name, type);
        filled += width;
        if (byte == 0 && holder->size - found.offset >= sizeof(guint64) &&
            found.target < r->cubin->count) {
            append(&holder->relocations, &found, sizeof found);
            addresses++;
        }
    }
    return filled == addresses * sizeof(guint64) ||
           gp_fail(r->error, PLUGIN_ERROR_SOURCE,
                   "an initialiser holds only part of an address, which is not supported");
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

static void read_prototypes(const reader *r, const section *table) {
    guint32 pair[2];
    for (size_t at = 0; at + sizeof pair <= table->header.sh_size; at += sizeof pair) {
        memcpy(pair, table->data + at, sizeof pair);
        if (pair[0] && pair[0] < r->cubin->count)
            r->cubin->symbols[pair[0]].prototype = string_at(r->strings, pair[1]);
    }
}

// The call graph has several lists of pairs, each after a pair of 0 and its own negative number.
static void read_call_graph(const reader *r, const section *table) {
    enum { DIRECT_CALLS = -1, ADDRESSES_TAKEN = -2, INDIRECT_CALLS = -3 };
    gp_cubin *cubin = r->cubin;
    gint32 list = 0;
    guint32 pair[2];
    for (size_t at = 0; at + sizeof pair <= table->header.sh_size; at += sizeof pair) {
        memcpy(pair, table->data + at, sizeof pair);
        if (pair[0] == 0)
            list = (gint32)pair[1];
        else if (pair[0] >= cubin->count)
            continue;
        else if (list == DIRECT_CALLS && pair[1] < cubin->count)
            append(&cubin->symbols[pair[0]].callees, &pair[1], sizeof(guint));
        else if (list == ADDRESSES_TAKEN)
            cubin->symbols[pair[0]].taken_as = string_at(r->strings, pair[1]);
        else if (list == INDIRECT_CALLS && string_at(r->strings, pair[1]))
            g_ptr_array_add(cubin->indirect_calls, (char *)string_at(r->strings, pair[1]));
    }
}

static gboolean read_all(reader *r, Elf *elf) {
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != EM_CUDA ||
        gelf_getclass(elf) != ELFCLASS64 || !read_sections(r, elf))
        return FALSE;
    r->relocatable = header.e_type == ET_REL;
    if (!read_symbols(r))
        return FALSE;
    for (size_t i = 0; i < r->count; i++) {
        const section *s = &r->sections[i];
        if (!s->data)
            continue;
        if (s->header.sh_type == SHT_RELA || s->header.sh_type == SHT_REL) {
            if (!read_relocations(r, s))
                return FALSE;
        } else if (g_str_has_prefix(s->name, ".nv.info")) {
            read_info(r, s);
        } else if (g_str_equal(s->name, ".nv.callgraph")) {
            read_call_graph(r, s);
        } else if (g_str_equal(s->name, ".nv.prototype")) {
            read_prototypes(r, s);
        } else if (g_str_has_prefix(s->name, ".nv.constant") &&
                   !g_str_has_prefix(s->name, ".nv.constant0")) {
            r->cubin->constant_bytes += s->header.sh_size;
        }
    }
    for (guint i = 0; i < r->cubin->count; i++) {
        if (r->cubin->symbols[i].relocations)
            g_array_sort(r->cubin->symbols[i].relocations, by_offset);
    }
    return TRUE;
}

static void *start_libelf(G_GNUC_UNUSED void *nothing) {
    elf_version(EV_CURRENT);
    return NULL;
}

Elf *gp_elf_open(GBytes *bytes) {
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_libelf, NULL);
    return elf_memory((char *)g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

gp_cubin *gp_cubin_read(GBytes *bytes, GError **error) {
    g_autoptr(gp_cubin) cubin = g_new0(gp_cubin, 1);
    cubin->bytes = g_bytes_ref(bytes);
    cubin->indirect_calls = g_ptr_array_new();
    GError *unknown = NULL;
    reader r = {.cubin = cubin, .error = &unknown};
    Elf *elf = gp_elf_open(bytes);
    const gboolean whole = elf && read_all(&r, elf);
    elf_end(elf);
    for (size_t i = 0; r.sections && i < r.count; i++)
        g_clear_pointer(&r.sections[i].variables, g_array_unref);
    g_free(r.sections);
    if (unknown)
        g_propagate_error(error, unknown);
    else if (!whole)
        gp_fail(error, PLUGIN_ERROR_SOURCE, "this is not a whole cubin");
    return whole ? g_steal_pointer(&cubin) : NULL;
}

void gp_cubin_free(gp_cubin *cubin) {
    for (guint i = 0; i < cubin->count; i++) {
        g_clear_pointer(&cubin->symbols[i].relocations, g_array_unref);
        g_clear_pointer(&cubin->symbols[i].callees, g_array_unref);
    }
    g_clear_pointer(&cubin->indirect_calls, g_ptr_array_unref);
    g_free(cubin->symbols);
    g_bytes_unref(cubin->bytes);
    g_free(cubin);
}

gboolean gp_calls_the_driver(const gp_cubin *cubin) {
    for (guint i = 0; i < cubin->count; i++) {
        if (cubin->symbols[i].kind == GP_SYMBOL_FUNCTION && !cubin->symbols[i].defined)
            return TRUE;
    }
    return FALSE;
}
