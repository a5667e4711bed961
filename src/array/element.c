#include "array/element.h"

#include "base/error.h"
#include "toolchain/names.h"

#include <gpuplug/detail/abi.h>
#include <string.h>

typedef struct number {
    const char *name;
    const char *vector; // how the names of CUDA's vectors of it start, or NULL
    plugin_type_code code;
    unsigned bits;
} number;

// The first of each type is what generated code uses.
static const number numbers[] = {
    {"bool", NULL, PLUGIN_TYPE_BOOL, 8},
    {"signed char", "char", PLUGIN_TYPE_INT, 8},
    {"char", NULL, PLUGIN_TYPE_INT, 8},
    {"unsigned char", "uchar", PLUGIN_TYPE_UINT, 8},
    {"short", "short", PLUGIN_TYPE_INT, 16},
    {"unsigned short", "ushort", PLUGIN_TYPE_UINT, 16},
    {"int", "int", PLUGIN_TYPE_INT, 32},
    {"unsigned", "uint", PLUGIN_TYPE_UINT, 32},
    {"long", "long", PLUGIN_TYPE_INT, 64},
    {"long", "longlong", PLUGIN_TYPE_INT, 64},
    {"unsigned long", "ulong", PLUGIN_TYPE_UINT, 64},
    {"unsigned long", "ulonglong", PLUGIN_TYPE_UINT, 64},
    {"float", "float", PLUGIN_TYPE_FLOAT, 32},
    {"double", "double", PLUGIN_TYPE_FLOAT, 64},
    {"plugin_index", NULL, PLUGIN_TYPE_INT, 64},
    {"__half", "__half", PLUGIN_TYPE_FLOAT, 16},
    {"__nv_bfloat16", "__nv_bfloat16", PLUGIN_TYPE_BFLOAT, 16},
    {"__int128", NULL, PLUGIN_TYPE_INT, 128},
    {"unsigned __int128", NULL, PLUGIN_TYPE_UINT, 128},
    {"char8_t", NULL, PLUGIN_TYPE_UINT, 8},
    {"char16_t", NULL, PLUGIN_TYPE_UINT, 16},
    {"char32_t", NULL, PLUGIN_TYPE_UINT, 32},
    {"wchar_t", NULL, PLUGIN_TYPE_INT, 32},
};

static const number *number_called(const char *name) {
    for (size_t i = 0; name && i < G_N_ELEMENTS(numbers); i++) {
        if (g_str_equal(name, numbers[i].name))
            return &numbers[i];
    }
    return NULL;
}

static gboolean is_short_real(plugin_array_type type) {
    return type.bits == 16 && (type.code == PLUGIN_TYPE_FLOAT || type.code == PLUGIN_TYPE_BFLOAT);
}

const char *gp_array_type_in_cxx(plugin_array_type type) {
    for (size_t i = 0; !is_short_real(type) && i < G_N_ELEMENTS(numbers); i++) {
        if (numbers[i].code == type.code && numbers[i].bits == type.bits)
            return numbers[i].name;
    }
    return "unsigned short";
}

static gp_element *new_element(const char *name, gp_element_form form, size_t size) {
    gp_element *element = g_new0(gp_element, 1);
    element->shown = (plugin_element){.type_name = g_strdup(name),
                                      .type = {PLUGIN_TYPE_OPAQUE, 8, (uint16_t)size},
                                      .size = size,
                                      .alignment = form == GP_FORM_STRUCT ? 1 : size,
                                      .count = 1};
    element->form = form;
    element->members = g_ptr_array_new_with_free_func((GDestroyNotify)gp_element_free);
    return element;
}

void gp_element_free(gp_element *element) {
    g_free((char *)element->shown.type_name);
    g_free((char *)element->shown.name);
    g_free((char *)element->spelling);
    g_ptr_array_unref(element->members);
    g_free(element);
}

static gp_element *new_number(const char *name, gp_element_form form, plugin_type_code code,
                              size_t size) {
    gp_element *element = new_element(name, form, size);
    element->shown.type = (plugin_array_type){(uint8_t)code, (uint8_t)(size * 8), 1};
    element->shown.alignment = size;
    return element;
}

static gp_element *from_number(const number *n) {
    gp_element *element = new_number(n->name, GP_FORM_KNOWN, n->code, n->bits / 8);
    if (is_short_real(element->shown.type))
        element->form = GP_FORM_STRUCT;
    else if (g_str_has_suffix(n->name, "_t"))
        element->form = GP_FORM_INTEGER;
    return element;
}

static void add_member(gp_element *owner, gp_element *member, const char *name, size_t offset) {
    member->shown.name = g_strdup(name);
    member->shown.offset = offset;
    owner->shown.alignment = MAX(owner->shown.alignment, member->shown.alignment);
    g_ptr_array_add(owner->members, member);
}

static plugin_array_type common_lanes(const gp_element *element) {
    plugin_array_type all = {0};
    for (guint i = 0; i < element->members->len; i++) {
        const gp_element *member = element->members->pdata[i];
        const plugin_array_type own = member->members->len ? member->lanes : member->shown.type;
        if (!own.lanes || own.code == PLUGIN_TYPE_OPAQUE ||
            (i && (own.code != all.code || own.bits != all.bits)))
            return (plugin_array_type){0};
        all = (plugin_array_type){own.code, own.bits,
                                  (uint16_t)(all.lanes + own.lanes * member->shown.count)};
    }
    return (size_t)all.lanes * all.bits == element->shown.size * 8 ? all : (plugin_array_type){0};
}

// The complex type with these lanes, or zeros.
static plugin_array_type as_complex(plugin_array_type lanes) {
    return lanes.code == PLUGIN_TYPE_FLOAT && lanes.lanes == 2
               ? (plugin_array_type){PLUGIN_TYPE_COMPLEX, (uint8_t)(2 * lanes.bits), 1}
               : (plugin_array_type){0};
}

static gboolean is_called_complex(const char *name) {
    return g_regex_match_simple("(^|::)complex<(float|double)>$", name, G_REGEX_RAW, 0);
}

static gp_element *finish_struct(gp_element *element) {
    element->lanes = common_lanes(element);
    if (as_complex(element->lanes).lanes && is_called_complex(element->shown.type_name)) {
        element->shown.type = as_complex(element->lanes);
    } else if (element->members->len) {
        element->shown.members = (const plugin_element *const *)element->members->pdata;
        element->shown.member_count = element->members->len;
    }
    return element;
}

static gp_element *new_vector(const char *name, const number *lane, size_t count) {
    static const char *const names[] = {"x", "y", "z", "w"};
    const size_t size = lane->bits / 8;
    gp_element *element = new_element(name, GP_FORM_STRUCT, count * size);
    for (size_t i = 0; i < count; i++)
        add_member(element, from_number(lane), names[i], i * size);
    element->shown.alignment = count == 3 ? size : MIN(count * size, 16);
    return finish_struct(element);
}

// A number or a vector of CUDA's, whose layouts are never read; or else NULL.
static gp_element *from_name(const char *name) {
    if (number_called(name))
        return from_number(number_called(name));
    for (const number *n = numbers; n < numbers + G_N_ELEMENTS(numbers); n++) {
        const char *rest =
            n->vector && g_str_has_prefix(name, n->vector) ? name + strlen(n->vector) : "";
        if (*rest >= '1' && *rest <= '4' &&
            (!rest[1] || g_str_equal(rest + 1, "_16a") || g_str_equal(rest + 1, "_32a")))
            return new_vector(name, n, (size_t)(*rest - '0'));
    }
    return g_str_equal(name, "dim3") ? new_vector(name, number_called("unsigned"), 3) : NULL;
}

static gp_element *from_layout(const gp_layout *layout, const char *name);

// FALSE unless each member has whole bytes of its own.
static gboolean add_members(gp_element *owner, const gp_layout *layout, size_t start, size_t *end) {
    GP_EACH(const gp_member, member, layout->members) {
        const size_t offset = start + member->offset;
        if (member->base) {
            if (!add_members(owner, member->type, offset, end))
                return FALSE;
            continue;
        }
        size_t count = 1;
        const gp_layout *type = member->type;
        for (; type->kind == GP_LAYOUT_ARRAY; type = type->target)
            count *= type->size;
        g_autofree char *name = gp_layout_spell(type);
        gp_element *made = member->bits || offset < *end || !count ? NULL : from_layout(type, name);
        if (!made)
            return FALSE;
        made->shown.count = count;
        add_member(owner, made, member->name, offset);
        *end = offset + count * made->shown.size;
    }
    return *end <= owner->shown.size;
}

// NULL for what has no place in an array.
static gp_element *from_layout(const gp_layout *layout, const char *name) {
    if (layout->kind == GP_LAYOUT_POINTER)
        return new_number(name, GP_FORM_POINTER, PLUGIN_TYPE_OPAQUE, sizeof(void *));
    if (layout->kind == GP_LAYOUT_ENUM) {
        const number *underlying = number_called(layout->underlying);
        return new_number(name, GP_FORM_INTEGER, underlying ? underlying->code : PLUGIN_TYPE_INT,
                          layout->size);
    }
    g_autoptr(gp_element) known = from_name(name);
    if (known && known->shown.size == layout->size)
        return g_steal_pointer(&known);
    if (layout->kind != GP_LAYOUT_CLASS || !layout->size)
        return NULL;
    gp_element *element = new_element(name, GP_FORM_STRUCT, layout->size);
    size_t end = 0;
    if (!add_members(element, layout, 0, &end))
        g_ptr_array_set_size(element->members, 0);
    return finish_struct(element);
}

static gp_element *from_class(const char *spelling, const char *name, size_t size,
                              const gp_types *types) {
    g_autoptr(GArray) layouts = gp_types_in_signature(types, spelling);
    gp_element *element =
        layouts->len ? from_layout(g_array_index(layouts, gp_named_layout, 0).layout, name) : NULL;
    if (element)
        return element;
    if (is_called_complex(name))
        return new_vector(name, number_called(size == 2 * sizeof(float) ? "float" : "double"), 2);
    return new_element(name, GP_FORM_STRUCT, size);
}

static gp_element *from_kind(const char *spelling, const char *name, size_t size, char kind,
                             const gp_types *types, GError **error) {
    if (kind == GPUPLUG_KIND_PLAIN && size <= GP_LARGEST_ELEMENT)
        return from_class(spelling, name, size, types);
    if ((kind == GPUPLUG_KIND_SIGNED || kind == GPUPLUG_KIND_UNSIGNED) && size <= sizeof(guint64))
        return new_number(name, GP_FORM_INTEGER,
                          kind == GPUPLUG_KIND_SIGNED ? PLUGIN_TYPE_INT : PLUGIN_TYPE_UINT, size);
    if (kind == GPUPLUG_KIND_PLAIN)
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "has %zu bytes, and an element may have %d", size,
                GP_LARGEST_ELEMENT);
    else if (!kind && size)
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                "is not described yet: load a function of this interface, from source or built "
                "with this release's headers");
    else
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                "is not plain data: a struct must be complete, and have no virtual function, and "
                "no copy constructor or destructor of its own");
    return NULL;
}

gp_element *gp_element_new(const char *spelling, char kind, const gp_types *types, GError **error) {
    g_autofree char *name = gp_interface_type(spelling);
    char *layout = g_str_has_suffix(spelling, "}") ? strrchr(spelling, '{') : NULL;
    const size_t size = layout ? g_ascii_strtoull(layout + 1, &layout, 10) : 0;
    gp_element *element = g_str_has_suffix(name, "*")
                              ? new_number(name, GP_FORM_POINTER, PLUGIN_TYPE_OPAQUE, sizeof name)
                              : from_name(name);
    if (element && layout && size != element->shown.size) // a namesake of the user's
        g_clear_pointer(&element, gp_element_free);
    if (!element)
        element = from_kind(spelling, name, size, kind, types, error);
    if (!element)
        return NULL;
    element->spelling = g_strdup(spelling);
    if (layout && *layout == ',')
        element->shown.alignment = MAX(1, g_ascii_strtoull(layout + 1, NULL, 10));
    // These two have copy constructors, so only the types themselves are passed as they are.
    element->header = g_str_equal(name, "__half2")          ? "cuda_fp16.h"
                      : g_str_equal(name, "__nv_bfloat162") ? "cuda_bf16.h"
                                                            : NULL;
    if (element->header)
        element->form = GP_FORM_KNOWN;
    return element;
}

gboolean gp_element_takes(const gp_element *element, plugin_array_type type) {
    return gp_array_types_equal(type, element->shown.type) ||
           (type.lanes && (gp_array_types_equal(type, element->lanes) ||
                           gp_array_types_equal(type, as_complex(element->lanes))));
}

char *gp_array_type_describe(plugin_array_type type) {
    static const char *const codes[] = {"int", "uint", "float", "opaque", "bfloat", "complex"};
    if (type.code == PLUGIN_TYPE_OPAQUE && type.bits == 8)
        return g_strdup_printf("a struct of %u bytes", type.lanes);
    GString *text = g_string_new(NULL);
    if (type.lanes != 1)
        g_string_printf(text, "%u x ", type.lanes);
    if (type.code == PLUGIN_TYPE_BOOL && type.bits == 8)
        g_string_append(text, "bool");
    else if (type.code == PLUGIN_TYPE_OPAQUE && type.bits == 64)
        g_string_append(text, "pointer");
    else if (type.code < G_N_ELEMENTS(codes))
        g_string_append_printf(text, "%s%u", codes[type.code], type.bits);
    else
        g_string_append_printf(text, "DLPack's type %u with %u bits", type.code, type.bits);
    return g_string_free(text, FALSE);
}

char *gp_element_describe(const gp_element *element) {
    g_autofree char *type = gp_array_type_describe(element->shown.type);
    return g_str_equal(type, element->shown.type_name)
               ? g_steal_pointer(&type)
               : g_strdup_printf("%s (%s)", type, element->shown.type_name);
}
