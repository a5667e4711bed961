#include "device/gpu/arguments.h"

#include "base/error.h"
#include "base/words.h"

#include <float.h>
#include <math.h>
#include <string.h>

// Types

// The text between the brackets that end `declaration`, split at its own commas.
static GPtrArray *split_types(const char *declaration) {
    GPtrArray *types = g_ptr_array_new_with_free_func(g_free);
    if (!g_str_has_suffix(declaration, ")"))
        return types;
    const char *end = declaration + strlen(declaration) - 1;
    int depth = 0;
    for (const char *c = end; c > declaration && depth >= 0; c--) {
        depth += (strchr(")]}>", c[-1]) != NULL) - (strchr("([{<", c[-1]) != NULL);
        if (depth < 0 || (depth == 0 && c[-1] == ',')) {
            g_ptr_array_insert(types, 0, g_strndup(c, (size_t)(end - c)));
            end = c - 1;
        }
    }
    if (depth >= 0)
        g_ptr_array_set_size(types, 0);
    return types;
}

// "float*" for " float const* restrict".
static char *without_qualifiers(const char *type) {
    GString *bare = g_string_new(NULL);
    for (const char *c = type; *c;) {
        size_t length = 1;
        while (gp_is_identifier_char(*c) && gp_is_identifier_char(c[length]))
            length++;
        g_autofree char *word = g_strndup(c, length);
        c += length;
        if (g_strv_contains(PLUGIN_STRINGS(" ", "const", "volatile", "restrict"), word))
            continue;
        if (bare->len && gp_is_identifier_char(bare->str[bare->len - 1]) &&
            gp_is_identifier_char(*word))
            g_string_append_c(bare, ' ');
        g_string_append(bare, word);
    }
    return g_string_free(bare, FALSE);
}

static plugin_argument_kind kind_of(const char *type) {
    if (g_str_has_suffix(type, "*"))
        return PLUGIN_ARGUMENT_POINTER;
    if (g_strv_contains(PLUGIN_STRINGS("float", "double"), type))
        return PLUGIN_ARGUMENT_FLOATING;
    if (g_strv_contains(PLUGIN_STRINGS("signed char", "short", "int", "long", "long long"), type))
        return PLUGIN_ARGUMENT_SIGNED;
    if (g_strv_contains(PLUGIN_STRINGS("bool", "unsigned char", "unsigned short", "unsigned",
                                       "unsigned int", "unsigned long", "unsigned long long"),
                        type))
        return PLUGIN_ARGUMENT_UNSIGNED;
    if (g_str_equal(type, "char"))
        return CHAR_MIN < 0 ? PLUGIN_ARGUMENT_SIGNED : PLUGIN_ARGUMENT_UNSIGNED;
    return PLUGIN_ARGUMENT_BYTES;
}

static void clear_argument(void *argument) {
    g_free(((gp_argument *)argument)->type);
}

GArray *gp_arguments_new(const char *declaration, const size_t *sizes, guint count) {
    g_autoptr(GPtrArray) types = split_types(declaration);
    GArray *arguments = g_array_sized_new(FALSE, FALSE, sizeof(gp_argument), count);
    g_array_set_clear_func(arguments, clear_argument);
    for (guint i = 0; i < count; i++) {
        char *type = types->len == count ? without_qualifiers(types->pdata[i]) : NULL;
        const gp_argument argument = {sizes[i], type ? kind_of(type) : PLUGIN_ARGUMENT_BYTES, type};
        g_array_append_val(arguments, argument);
    }
    return arguments;
}

// Two versions of a kernel

static const gp_argument *argument_at(const GArray *arguments, guint index) {
    return &g_array_index(arguments, gp_argument, index);
}

static gboolean is_integer(plugin_argument_kind kind) {
    return kind == PLUGIN_ARGUMENT_SIGNED || kind == PLUGIN_ARGUMENT_UNSIGNED;
}

gboolean gp_arguments_have_same_sizes(const GArray *a, const GArray *b) {
    for (guint i = 0; a->len == b->len && i < a->len; i++) {
        if (argument_at(a, i)->size != argument_at(b, i)->size)
            return FALSE;
    }
    return a->len == b->len;
}

// For two of one size.
static gboolean types_agree(const gp_argument *a, const gp_argument *b) {
    if (!a->type || !b->type || (is_integer(a->kind) && is_integer(b->kind)))
        return TRUE;
    const gboolean pointers = a->kind == PLUGIN_ARGUMENT_POINTER && a->kind == b->kind;
    return g_str_equal(a->type, b->type) ||
           (pointers && (g_str_equal(a->type, "void*") || g_str_equal(b->type, "void*")));
}

char *gp_arguments_difference(const GArray *old, const GArray *now) {
    if (old->len != now->len)
        return g_strdup_printf("it took %u and takes %u", old->len, now->len);
    for (guint i = 0; i < old->len; i++) {
        const gp_argument *before = argument_at(old, i), *after = argument_at(now, i);
        if (!types_agree(before, after))
            return g_strdup_printf("argument %u was %s and is %s", i + 1, before->type,
                                   after->type);
        if (before->size != after->size)
            return g_strdup_printf("argument %u had %zu bytes and has %zu", i + 1, before->size,
                                   after->size);
    }
    return NULL;
}

// A caller's values

// On 64-bit x86 and ARM it holds every integer and every double exactly.
typedef long double number;

static gboolean is_number(plugin_argument_kind kind, size_t size) {
    if (kind == PLUGIN_ARGUMENT_FLOATING)
        return size == sizeof(float) || size == sizeof(double);
    return is_integer(kind) && (size == 1 || size == 2 || size == 4 || size == 8);
}

// Hosts of CUDA are little-endian, so an integer of any size is the start of a wider one.
static number read_number(const void *value, plugin_argument_kind kind, size_t size) {
    union {
        guint64 bits;
        float single;
        double wide;
    } read = {0};
    memcpy(&read, value, size);
    if (kind == PLUGIN_ARGUMENT_FLOATING)
        return size == sizeof(float) ? read.single : read.wide;
    const gboolean negative = kind == PLUGIN_ARGUMENT_SIGNED && read.bits >> (8 * size - 1);
    return negative ? (number)read.bits - ldexpl(1, 8 * (int)size) : (number)read.bits;
}

// Rounds to a floating type. FALSE if the type cannot hold the value.
static gboolean write_number(number value, const gp_argument *wanted, guint64 *to) {
    if (wanted->kind == PLUGIN_ARGUMENT_FLOATING) {
        const float single = (float)value;
        const double wide = (double)value;
        const gboolean narrow = wanted->size == sizeof single;
        memcpy(to, narrow ? (const void *)&single : (const void *)&wide, wanted->size);
        return !narrow || !isfinite(value) || fabsl(value) <= FLT_MAX;
    }
    const gboolean has_sign = wanted->kind == PLUGIN_ARGUMENT_SIGNED;
    const int bits = g_str_equal(wanted->type, "bool") ? 1 : 8 * (int)wanted->size - has_sign;
    const number end = ldexpl(1, bits);
    if (value != truncl(value) || value >= end || value < (has_sign ? -end : 0))
        return FALSE;
    *to = value < 0 ? (guint64)(gint64)value : (guint64)value;
    return TRUE;
}

// Bytes of unknown meaning are taken on trust, and an integer may hold an address.
static gboolean would_be_misread(plugin_argument_kind given, plugin_argument_kind wanted) {
    return given != PLUGIN_ARGUMENT_BYTES && wanted != PLUGIN_ARGUMENT_BYTES &&
           (given == PLUGIN_ARGUMENT_FLOATING) != (wanted == PLUGIN_ARGUMENT_FLOATING);
}

gboolean gp_arguments_fit(const GArray *wanted, const char *label, const gp_passed *passed,
                          void *const *values, void **fitted, guint64 *numbers, GError **error) {
    if (wanted->len != passed->count)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'%s' takes %u argument%s, not %zu", label,
                       wanted->len, wanted->len == 1 ? "" : "s", passed->count);
    for (guint i = 0; i < wanted->len; i++) {
        const gp_argument *each = argument_at(wanted, i);
        const plugin_argument_kind kind = passed->kinds ? passed->kinds[i] : PLUGIN_ARGUMENT_BYTES;
        const size_t size = passed->sizes[i];
        fitted[i] = values[i];
        if (G_LIKELY(size == each->size && !would_be_misread(kind, each->kind)))
            continue;
        if (is_number(kind, size) && is_number(each->kind, each->size)) {
            const number value = read_number(values[i], kind, size);
            fitted[i] = &numbers[i];
            if (!write_number(value, each, &numbers[i]))
                return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                               "argument %u of '%s' is of type %s, which cannot hold %.20Lg", i + 1,
                               label, each->type, value);
        } else if (size == each->size) {
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                           "argument %u of '%s' is of type %s, not %s", i + 1, label, each->type,
                           kind == PLUGIN_ARGUMENT_POINTER ? "a pointer" : "a number");
        } else {
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                           "argument %u of '%s' has %zu bytes, not %zu", i + 1, label, each->size,
                           size);
        }
    }
    return TRUE;
}
