#include "toolchain/types/debug_info.h"

#include "toolchain/names.h"
#include "toolchain/types/debug_ptx.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#define SUBOBJECT "__SO__"

typedef struct reader {
    gp_debug_info *info;
    GHashTable *known; // a DIE's address to its layout
    gp_layout *nothing;
} reader;

const char *gp_debug_info_keep(const gp_debug_info *info, char *text) {
    g_autofree char *owned = text;
    return g_string_chunk_insert_const(info->strings, owned);
}

char *gp_demangle_type(const char *mangled) {
    static const char start[] = "vtable for ";
    g_autofree char *symbol = g_strconcat("_ZTV", mangled, NULL);
    g_autofree char *name = gp_demangle(symbol);
    return g_strdup(g_str_has_prefix(name, start) ? name + strlen(start) : mangled);
}

static size_t number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static const char *name_of(Dwarf_Die *die) {
    const char *name = dwarf_diename(die);
    return name ? name : "";
}

// The type that `die` refers to, or NULL for void. `type` may be `die`.
static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static size_t offset_of(Dwarf_Die *member) {
    Dwarf_Attribute attribute;
    Dwarf_Op *steps = NULL;
    size_t count = 0;
    return dwarf_attr(member, DW_AT_data_member_location, &attribute) &&
                   dwarf_getlocation(&attribute, &steps, &count) == 0 && count
               ? steps->number
               : 0;
}

static gp_layout *add_layout(const reader *r, gp_layout_kind kind, Dwarf_Die *die) {
    gp_layout *layout = gp_layout_new(kind);
    g_ptr_array_add(r->info->layouts, layout);
    if (die)
        g_hash_table_insert(r->known, die->addr, layout);
    return layout;
}

static gp_layout *read_type(const reader *r, Dwarf_Die *die);

static gp_layout *read_type_of(const reader *r, Dwarf_Die *die) {
    Dwarf_Die type;
    return type_of(die, &type) ? read_type(r, &type) : r->nothing;
}

static void read_member(const reader *r, gp_layout *owner, Dwarf_Die *die) {
    const char *name = owner->kind == GP_LAYOUT_CLASS ? name_of(die) : "";
    gp_member made = {
        .type = read_type_of(r, die),
        .offset = offset_of(die),
        .bits = (unsigned)number_of(die, DW_AT_bit_size),
    };
    made.base = (g_str_has_prefix(name, "__b_") || g_str_has_prefix(name, "__v_")) &&
                made.type->kind == GP_LAYOUT_CLASS && strchr("123456789NSZ", name[4]);
    made.name =
        gp_debug_info_keep(r->info, made.base ? gp_demangle_type(name + 4) : g_strdup(name));
    if (made.bits) // DWARF 2 counts from the highest bit
        made.first_bit = (unsigned)(number_of(die, DW_AT_byte_size) * 8 -
                                    number_of(die, DW_AT_bit_offset) - made.bits);
    g_array_append_val(owner->members, made);
}

static void read_members(const reader *r, gp_layout *owner, Dwarf_Die *die, int tag) {
    Dwarf_Die child;
    for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == tag)
            read_member(r, owner, &child);
    }
}

static gp_layout *read_function(const reader *r, Dwarf_Die *die) {
    gp_layout *layout = add_layout(r, GP_LAYOUT_FUNCTION, NULL);
    layout->target = read_type_of(r, die);
    read_members(r, layout, die, DW_TAG_formal_parameter);
    return layout;
}

static gp_layout *read_array(const reader *r, Dwarf_Die *die) {
    gp_layout *outermost = NULL;
    gp_layout **element = &outermost;
    Dwarf_Die range;
    for (int end = dwarf_child(die, &range); !end; end = dwarf_siblingof(&range, &range)) {
        *element = add_layout(r, GP_LAYOUT_ARRAY, NULL);
        (*element)->size = number_of(&range, DW_AT_count);
        element = &(*element)->target;
    }
    *element = read_type_of(r, die);
    return outermost;
}

// The compiler numbers what has no name, as "__C1", and mangles a lambda's place into its name.
static gboolean is_made_up(const char *name) {
    return !*name || g_str_has_prefix(name, "_Z") ||
           (g_str_has_prefix(name, "__") && g_ascii_isupper(name[2]) && g_ascii_isdigit(name[3]));
}

static const char *file_of(const reader *r, Dwarf_Die *die) {
    g_autofree char *name =
        g_strdup_printf(GP_FILE_VARIABLE "%zu", number_of(die, DW_AT_decl_file));
    const gp_symbol *path = g_hash_table_lookup(r->info->defined, name);
    if (!path || !path->data)
        return NULL;
    g_autofree char *given = g_strndup((const char *)path->data, path->size);
    return gp_debug_info_keep(r->info, *given == '/' ? g_canonicalize_filename(given, NULL)
                                                     : g_strdup(given));
}

// The compiler mangles the name of an enum in a scope, and CUDA 12 that of such a class too. Gives
// "V<a::B>" for a::V<a::B>, or NULL if `name` is not mangled or the type has no name of its own.
static char *demangle_without_scope(const char *name) {
    g_autofree char *whole = g_str_has_prefix(name, "_Z") ? gp_demangle(name) : NULL;
    const char *last = whole;
    int depth = 0;
    for (const char *at = whole; at && *at; at++) {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        if (!depth && g_str_has_prefix(at, "::"))
            last = at + 2;
    }
    return last && *last != '{' ? g_strdup(last) : NULL;
}

// An enumerator in a scope has a mangled name, as its enum has.
static GArray *read_enumerators(const reader *r, Dwarf_Die *die) {
    GArray *enumerators = g_array_new(FALSE, FALSE, sizeof(gp_enumerator));
    Dwarf_Die child;
    for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child)) {
        Dwarf_Attribute attribute;
        Dwarf_Sword value = 0;
        if (dwarf_formsdata(dwarf_attr(&child, DW_AT_const_value, &attribute), &value) != 0)
            continue;
        char *last = demangle_without_scope(name_of(&child));
        const gp_enumerator made = {
            gp_debug_info_keep(r->info, last ? last : g_strdup(name_of(&child))), value};
        g_array_append_val(enumerators, made);
    }
    return enumerators;
}

static gp_layout *read_named(const reader *r, gp_layout_kind kind, Dwarf_Die *die) {
    gp_layout *layout = add_layout(r, kind, die);
    const char *name = name_of(die);
    layout->subobject = g_str_has_prefix(name, SUBOBJECT);
    g_autofree char *base = layout->subobject ? gp_demangle_type(name + strlen(SUBOBJECT)) : NULL;
    g_autofree char *last = demangle_without_scope(name);
    if (base || last)
        name = base ? base : last;
    else if (g_str_equal(name, "unsigned int"))
        name = "unsigned";
    layout->unnamed = is_made_up(name);
    layout->name = gp_debug_info_keep(r->info, gp_canonical_type_name(layout->unnamed ? "" : name));
    layout->size = number_of(die, DW_AT_byte_size);
    layout->file = kind == GP_LAYOUT_CLASS ? file_of(r, die) : NULL;
    layout->line = (unsigned)number_of(die, DW_AT_decl_line);
    layout->enumerators = kind == GP_LAYOUT_ENUM ? read_enumerators(r, die) : NULL;
    read_members(r, layout, die, DW_TAG_member);
    return layout;
}

static gp_layout *read_pointer(const reader *r, gp_layout_kind kind, Dwarf_Die *die) {
    gp_layout *layout = add_layout(r, kind, NULL);
    layout->target = read_type_of(r, die);
    return layout;
}

// `typedef struct {...} Name` lends the struct its name.
static gp_layout *read_typedef(const reader *r, Dwarf_Die *die) {
    gp_layout *layout = read_type_of(r, die);
    g_autofree char *last = demangle_without_scope(name_of(die));
    layout->unnamed |= g_str_equal(layout->name, last ? last : name_of(die)) &&
                       (layout->kind == GP_LAYOUT_CLASS || layout->kind == GP_LAYOUT_ENUM);
    return layout;
}

// Only classes can be part of a cycle, so only what has a name is remembered.
static gp_layout *read_type(const reader *r, Dwarf_Die *die) {
    gp_layout *layout = g_hash_table_lookup(r->known, die->addr);
    if (layout)
        return layout;
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
    case DW_TAG_unspecified_type:
        return read_named(r, GP_LAYOUT_SCALAR, die);
    case DW_TAG_enumeration_type:
        return read_named(r, GP_LAYOUT_ENUM, die);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return read_named(r, GP_LAYOUT_CLASS, die);
    case DW_TAG_pointer_type:
        return read_pointer(r, GP_LAYOUT_POINTER, die);
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return read_pointer(r, GP_LAYOUT_REFERENCE, die);
    case DW_TAG_array_type:
        return read_array(r, die);
    case DW_TAG_subroutine_type:
        return read_function(r, die);
    case DW_TAG_typedef:
        return read_typedef(r, die);
    default: // a qualifier
        return read_type_of(r, die);
    }
}

static void read_symbols(const reader *r, Dwarf_Die *unit) {
    Dwarf_Die die;
    for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die)) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(dwarf_attr(&die, DW_AT_MIPS_linkage_name, &attribute));
        const gboolean variable = dwarf_tag(&die) == DW_TAG_variable;
        if (!name || (!variable && dwarf_tag(&die) != DW_TAG_subprogram))
            continue;
        g_hash_table_insert(r->info->symbols, g_strdup(name),
                            variable ? read_type_of(r, &die) : read_function(r, &die));
    }
}

static gboolean is_dynamic(const gp_layout *layout) {
    for (guint i = 0; i < layout->members->len; i++) {
        const gp_member *member = &g_array_index(layout->members, gp_member, i);
        if (member->base ? is_dynamic(member->type) : g_str_equal(member->name, "__vptr"))
            return TRUE;
    }
    return FALSE;
}

static void read_units(gp_debug_info *info, Dwarf *dwarf) {
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    reader r = {info, known, NULL};
    r.nothing = add_layout(&r, GP_LAYOUT_SCALAR, NULL);
    r.nothing->name = "void";
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
        read_symbols(&r, &unit);
    for (guint i = 0; i < info->layouts->len; i++) {
        gp_layout *layout = info->layouts->pdata[i];
        layout->dynamic = is_dynamic(layout);
    }
}

gp_debug_info *gp_debug_info_read(GBytes *cubin, GError **error) {
    gp_cubin *read = gp_cubin_read(cubin, error);
    if (!read)
        return NULL;
    gp_debug_info *info = g_new(gp_debug_info, 1);
    *info = (gp_debug_info){read, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            g_ptr_array_new_with_free_func((GDestroyNotify)gp_layout_free),
                            g_string_chunk_new(1024)};
    for (gp_symbol *symbol = read->symbols; symbol < read->symbols + read->count; symbol++) {
        if (symbol->defined)
            g_hash_table_insert(info->defined, gp_without_suffix(symbol->name), symbol);
    }
    size_t size = 0;
    const void *bytes = g_bytes_get_data(cubin, &size);
    g_autofree char *image = g_memdup2(bytes, size); // libelf may write to it
    Elf *elf = elf_memory(image, size);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL); // NULL if there is none
    if (dwarf)
        read_units(info, dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
    return info;
}

void gp_debug_info_free(gp_debug_info *info) {
    g_hash_table_unref(info->defined);
    g_hash_table_unref(info->symbols);
    g_ptr_array_unref(info->layouts);
    g_string_chunk_free(info->strings);
    gp_cubin_free(info->cubin);
    g_free(info);
}
