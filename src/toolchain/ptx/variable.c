#include "toolchain/ptx/variable.h"

#include "base/error.h"

#include <string.h>

enum { POINTER_SIZE = 8, LARGEST_ALIGNMENT = 1 << 20 };

gboolean gp_ptx_refuse(gp_ptx_range tokens, GError **error) {
    enum { LONGEST_QUOTE = 80 };
    g_autoptr(GString) quote = g_string_new(NULL);
    for (const gp_ptx_token *t = tokens.first; t < tokens.end && quote->len < LONGEST_QUOTE; t++) {
        if (t > tokens.first && t[-1].start + t[-1].length < t->start)
            g_string_append_c(quote, ' ');
        g_string_append_len(quote, t->start, MIN(t->length, LONGEST_QUOTE));
    }
    return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "its PTX has a form that is not known: %s",
                   quote->str);
}

size_t gp_ptx_type_size(const gp_ptx_token *t) {
    if (t->length < 3 || t->start[0] != '.' || !strchr("busf", t->start[1]))
        return 0;
    char *end = NULL;
    const guint64 bits = g_ascii_strtoull(t->start + 2, &end, 10);
    return end == t->start + t->length && (bits == 8 || bits == 16 || bits == 32 || bits == 64)
               ? bits / 8
               : 0;
}

// Where an initialiser has got to.
typedef struct reader {
    gp_ptx_range rest;
    gp_ptx_variable *variable;
    size_t element;     // its size
    gboolean floating;  // its type
    size_t pointer_end; // while the bytes of a packed pointer are being read: where they end
} reader;

// A variable's address has to be a generic one: in the constant space it would be an offset.
static gboolean take_address(gp_ptx_range *rest, gp_ptx_pointer *pointer) {
    const gboolean generic = gp_ptx_skip(rest, "generic") && gp_ptx_skip(rest, "(");
    pointer->target = rest->first < rest->end ? rest->first++->symbol : NULL;
    if (!pointer->target || (generic && !gp_ptx_skip(rest, ")")))
        return FALSE;
    if ((gp_ptx_skip(rest, "+") || gp_ptx_is(rest->first, "-")) &&
        !gp_ptx_take_integer(rest, &pointer->addend))
        return FALSE;
    switch (pointer->target->kind) {
    case GP_PTX_ITEM_FUNCTION:
    case GP_PTX_ITEM_KERNEL:
        return !pointer->addend;
    case GP_PTX_ITEM_CONSTANT:
        return generic;
    default:
        return pointer->target->kind == GP_PTX_ITEM_GLOBAL;
    }
}

// A pointer in a packed struct is written a byte at a time: 0xFF(address), 0xFF00(address), ...
static gboolean take_pointer_byte(reader *r, guint64 mask) {
    GArray *pointers = r->variable->pointers;
    gp_ptx_pointer pointer = {.offset = r->variable->initial->len};
    if (r->element != 1 || !take_address(&r->rest, &pointer) || !gp_ptx_skip(&r->rest, ")"))
        return FALSE;
    if (r->pointer_end <= pointer.offset) {
        g_array_append_val(pointers, pointer);
        r->pointer_end = pointer.offset + POINTER_SIZE;
    }
    const gp_ptx_pointer *whole = &g_array_index(pointers, gp_ptx_pointer, pointers->len - 1);
    return whole->target == pointer.target && whole->addend == pointer.addend &&
           mask == (guint64)0xff << 8 * (pointer.offset - whole->offset);
}

// The exact form, as 0f3F800000 or 0d3FF0000000000000.
static gboolean take_float(reader *r, guint64 *bits) {
    const gp_ptx_token *t = r->rest.first++;
    if (t->length != 2 + 2 * r->element || t->start[0] != '0' ||
        g_ascii_tolower(t->start[1]) != (r->element == sizeof(float) ? 'f' : 'd'))
        return FALSE;
    char *end = NULL;
    *bits = g_ascii_strtoull(t->start + 2, &end, 16);
    return end == t->start + t->length;
}

static gboolean take_element(reader *r) {
    const gboolean inside_pointer = r->variable->initial->len < r->pointer_end;
    guint64 value = 0;
    if (r->rest.first >= r->rest.end)
        return FALSE;
    if (r->floating) {
        if (!take_float(r, &value))
            return FALSE;
    } else if (r->rest.first->symbol || gp_ptx_is(r->rest.first, "generic")) {
        gp_ptx_pointer pointer = {.offset = r->variable->initial->len};
        if (r->element != POINTER_SIZE || !take_address(&r->rest, &pointer))
            return FALSE;
        g_array_append_val(r->variable->pointers, pointer);
    } else if (!gp_ptx_take_integer(&r->rest, &value)) { // NOLINT(bugprone-branch-clone)
        return FALSE;
    } else if (gp_ptx_skip(&r->rest, "(")) {
        if (!take_pointer_byte(r, value))
            return FALSE;
        value = 0;
    } else if (inside_pointer) {
        return FALSE;
    }
    value = GUINT64_TO_LE(value);
    g_byte_array_append(r->variable->initial, (const guint8 *)&value, (guint)r->element);
    return TRUE;
}

static gboolean take_initialiser(reader *r) {
    const gboolean list = gp_ptx_skip(&r->rest, "{");
    do {
        if (!take_element(r))
            return FALSE;
    } while (list && gp_ptx_skip(&r->rest, ","));
    return (!list || gp_ptx_skip(&r->rest, "}")) && r->pointer_end <= r->variable->initial->len;
}

static gboolean take_qualifiers(reader *r) {
    static const char *const known[] = {".visible", ".extern", ".weak",
                                        ".common",  ".global", ".const"};
    gp_ptx_range *rest = &r->rest;
    guint64 alignment = 0;
    while (rest->first < rest->end && !rest->first->symbol) {
        const gp_ptx_token *const before = rest->first;
        for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
            gp_ptx_skip(rest, known[i]);
        if (gp_ptx_skip(rest, ".align") && !gp_ptx_take_integer(rest, &alignment))
            return FALSE;
        if (gp_ptx_skip(rest, ".attribute")) {
            if (!gp_ptx_skip(rest, "(") || !gp_ptx_skip(rest, ".managed") ||
                !gp_ptx_skip(rest, ")"))
                return FALSE;
            r->variable->managed = TRUE;
        }
        if (rest->first < rest->end && !r->element && gp_ptx_type_size(rest->first)) {
            r->floating = rest->first->start[1] == 'f';
            r->element = gp_ptx_type_size(rest->first++);
        }
        if (rest->first == before)
            return FALSE;
    }
    r->variable->alignment = alignment ? alignment : r->element;
    return r->element && alignment <= LARGEST_ALIGNMENT && !(alignment & (alignment - 1));
}

static gboolean take_declaration(reader *r, const gp_ptx_item *item) {
    gp_ptx_variable *variable = r->variable;
    if (!take_qualifiers(r) || r->rest.first >= r->rest.end ||
        r->rest.first++->symbol != item->symbol)
        return FALSE;
    guint64 count = 1;
    if (gp_ptx_skip(&r->rest, "[")) {
        count = 0;
        if (!gp_ptx_skip(&r->rest, "]") &&
            !(gp_ptx_take_integer(&r->rest, &count) && gp_ptx_skip(&r->rest, "]")))
            return FALSE;
    }
    return count <= G_MAXSSIZE / 2 / r->element &&
           (!gp_ptx_skip(&r->rest, "=") || take_initialiser(r)) && gp_ptx_skip(&r->rest, ";") &&
           (variable->size = count * r->element) >= variable->initial->len;
}

gboolean gp_ptx_read_variable(const gp_ptx_item *item, gp_ptx_variable *variable, GError **error) {
    *variable = (gp_ptx_variable){.initial = g_byte_array_new(),
                                  .pointers = g_array_new(FALSE, FALSE, sizeof(gp_ptx_pointer))};
    reader r = {.rest = item->tokens, .variable = variable};
    return take_declaration(&r, item) || gp_ptx_refuse(item->tokens, error);
}

void gp_ptx_variable_clear(gp_ptx_variable *variable) {
    g_clear_pointer(&variable->initial, g_byte_array_unref);
    g_clear_pointer(&variable->pointers, g_array_unref);
}
