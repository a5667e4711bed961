#include "model/convert.h"

#include "base/error.h"
#include "base/number.h"
#include "base/scalar.h"
#include "toolchain/names.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// A shape seen as a row of plain numbers.
typedef struct row {
    gp_scalar_kind kind;
    size_t size, count;
    const char *name;
} row;

static const row scalars[] = {
    {GP_BOOLEAN, 1, 1, "bool"},
    {GP_SIGNED, 1, 1, "char"},
    {GP_SIGNED, 1, 1, "signed char"},
    {GP_UNSIGNED, 1, 1, "unsigned char"},
    {GP_UNSIGNED, 1, 1, "uchar"},
    {GP_SIGNED, 2, 1, "short"},
    {GP_UNSIGNED, 2, 1, "unsigned short"},
    {GP_UNSIGNED, 2, 1, "ushort"},
    {GP_SIGNED, 4, 1, "int"},
    {GP_UNSIGNED, 4, 1, "unsigned"},
    {GP_UNSIGNED, 4, 1, "unsigned int"},
    {GP_UNSIGNED, 4, 1, "uint"},
    {GP_SIGNED, 8, 1, "long"},
    {GP_SIGNED, 8, 1, "long long"},
    {GP_SIGNED, 8, 1, "longlong"},
    {GP_UNSIGNED, 8, 1, "unsigned long"},
    {GP_UNSIGNED, 8, 1, "unsigned long long"},
    {GP_UNSIGNED, 8, 1, "ulong"},
    {GP_UNSIGNED, 8, 1, "ulonglong"},
    {GP_REAL, 2, 1, "__half"},
    {GP_BFLOAT, 2, 1, "__nv_bfloat16"},
    {GP_REAL, 4, 1, "float"},
    {GP_REAL, 8, 1, "double"},
};

static const char *skip_word(const char *text, const char *word) {
    return g_str_has_prefix(text, word) ? text + strlen(word) : text;
}

// CUDA's vector types, such as float3, count as rows too.
static gboolean row_of(const gp_shape *shape, row *found, GError **error) {
    if (!shape->element)
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                       "has an unknown type; declare it with PLUGIN_VARIABLE, or copy its bytes "
                       "with plugin_write() and plugin_read()");
    g_autofree char *type =
        gp_interface_type(skip_word(skip_word(shape->element, "const "), "volatile "));
    const size_t length = strlen(type);
    const size_t components =
        length && strchr("1234", type[length - 1]) ? (size_t)(type[length - 1] - '0') : 0;
    type[length - (components != 0)] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
        *found = scalars[i];
        found->count = shape->count * MAX(1, components);
        if (g_str_equal(type, found->name) && found->count * found->size == shape->size)
            return TRUE;
    }
    g_autofree char *described = gp_shape_describe(shape);
    return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                   "is a %s, which is not made of numbers; copy its bytes with plugin_write() and "
                   "plugin_read()",
                   described);
}

static gp_value *new_numbers(void) {
    gp_value *value = g_atomic_rc_box_new0(gp_value);
    value->numbers = g_array_new(FALSE, FALSE, sizeof(long double));
    return value;
}

static void add_number(const gp_value *value, long double number) {
    g_array_append_val(value->numbers, number);
}

// A long double has padding, so the hash is of each number as two doubles.
gp_digest gp_value_hash(const gp_value *value) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; value->numbers && i < value->numbers->len; i++) {
        const long double number = g_array_index(value->numbers, long double, i);
        const double parts[] = {(double)number, (double)(number - (double)number)};
        g_checksum_update(checksum, (const guchar *)parts, sizeof parts);
    }
    for (guint i = 0; value->spans && i < value->spans->len; i++) {
        const gp_span *span = &g_array_index(value->spans, gp_span, i);
        if (span->offset)
            g_checksum_update(checksum, (const guchar *)&span->offset, sizeof span->offset);
        g_checksum_update(checksum, g_bytes_get_data(span->bytes, NULL),
                          (gssize)g_bytes_get_size(span->bytes));
    }
    return gp_checksum_finish(checksum);
}

// The variable's type is not known yet, so `number` must round as `text` would to either width.
static gboolean parse_real(const char *text, long double *number) {
    double wide = 0;
    double narrow = 0;
    if (gp_number_parse(text, GP_DOUBLE, &wide))
        return FALSE;
    gp_number_parse(text, GP_FLOAT, &narrow);
    // Rounding the double to a float, and rounding the text to one, disagree only if the double
    // lies halfway between two floats and the text does not.
    *number = (float)wide == narrow ? wide : nextafterl(wide, narrow);
    // Here a double lacks digits of a 64-bit integer that is written as 1.7e18, or with ".0".
    if (fabs(wide) >= 0x1p53 && fabs(wide) <= 0x1p64) {
        const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
        const long double exact = strtold_l(text, NULL, plain);
        freelocale(plain);
        if ((double)exact == wide && (float)exact == narrow)
            *number = exact;
    }
    return TRUE;
}

static gboolean parse_number(const char *word, long double *number) {
    const gboolean negative = *word == '-';
    const char *digits = word + (negative || *word == '+');
    const gboolean hexadecimal = g_ascii_strncasecmp(digits, "0x", 2) == 0;
    guint64 whole = 0;
    if (g_ascii_strcasecmp(word, "true") == 0 || g_ascii_strcasecmp(word, "false") == 0) {
        *number = g_ascii_tolower(*word) == 't';
        return TRUE;
    }
    if (g_ascii_string_to_unsigned(digits + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10, 0,
                                   G_MAXUINT64, &whole, NULL)) {
        *number = negative ? -(long double)whole : (long double)whole;
        return TRUE;
    }
    g_autoptr(GString) real = g_string_new(word);
    if (*digits == '.' && g_ascii_isalpha(digits[1])) // YAML's .inf and .nan
        g_string_erase(real, digits - word, 1);
    // A typeset minus sign would let a 64-bit integer through as a double.
    return g_str_is_ascii(word) && parse_real(real->str, number);
}

gp_value *gp_value_from_text(const char *text, GError **error) {
    g_autoptr(gp_value) value = new_numbers();
    g_autofree char *plain = g_strstrip(g_strdelimit(g_strdup(text), "[]{}\t\r\n", ' '));
    g_auto(GStrv) items = g_strsplit(plain, ",", 0);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) words = g_strsplit(g_strstrip(*item), " ", 0);
        if (!*words) {
            gp_fail(error, PLUGIN_ERROR_ARGUMENT, "takes numbers, and '%.100s' has a gap", plain);
            return NULL;
        }
        for (char **word = words; *word; word++) {
            long double number = 0;
            if (**word && !parse_number(*word, &number)) {
                gp_fail(error, PLUGIN_ERROR_ARGUMENT, "takes numbers, and '%.100s' is not one",
                        *word);
                return NULL;
            }
            if (**word)
                add_number(value, number);
        }
    }
    value->text = g_strdup(text);
    return g_steal_pointer(&value);
}

char *gp_value_text(const gp_value *value) {
    return value->text || !value->numbers ? g_strdup(value->text) : gp_value_format(value, NULL);
}

gp_value *gp_value_from_numbers(const double *numbers, size_t count) {
    gp_value *value = new_numbers();
    for (size_t i = 0; i < count; i++)
        add_number(value, numbers[i]);
    return value;
}

gp_value *gp_value_from_spans(GArray *spans, const gp_shape *shape) {
    gp_value *value = g_atomic_rc_box_new(gp_value);
    *value = (gp_value){NULL, spans, shape->size, g_strdup(shape->element), NULL};
    return value;
}

gp_value *gp_value_ref(gp_value *value) {
    return g_atomic_rc_box_acquire(value);
}

static void clear_value(void *data) {
    gp_value *value = data;
    g_clear_pointer(&value->numbers, g_array_unref);
    g_clear_pointer(&value->spans, g_array_unref);
    g_free(value->raw_element);
    g_free(value->text);
}

void gp_value_unref(gp_value *value) {
    g_atomic_rc_box_release_full(value, clear_value);
}

static void append_number(GString *text, long double number, gboolean narrow) {
    if (number != 0 && number == floorl(number) &&
        fabsl(number) < ldexpl(1, narrow ? FLT_MANT_DIG : 64)) {
        g_string_append_printf(text, "%.0Lf", number);
        return;
    }
    g_string_append(text, gp_number_format((double)number, narrow ? GP_FLOAT : GP_DOUBLE).text);
}

// The fewest digits that read back as this half or bfloat16, of which five are always enough.
static void append_short(GString *text, const row *type, long double number) {
    static const char *const formats[] = {"%.1g", "%.2g", "%.3g", "%.4g", "%.5g"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double read = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        guint16 bits = 0;
        read = g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, formats[i], (double)number),
                              NULL);
        if (gp_scalar_store(type->kind, type->size, read, &bits) &&
            gp_scalar_fetch(type->kind, type->size, &bits) == number)
            break;
    }
    append_number(text, read, TRUE);
}

static GArray *encode_raw(const gp_value *value, const gp_shape *shape, GError **error) {
    if (value->raw_element && g_strcmp0(value->raw_element, shape->element) != 0)
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "has another type than the bytes that were written");
    else if (value->raw_size != shape->size)
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "has %zu bytes, not %zu", shape->size,
                value->raw_size);
    else
        return value->spans ? g_array_ref(value->spans)
                            : g_array_new(FALSE, FALSE, sizeof(gp_span));
    return NULL;
}

GArray *gp_value_encode(const gp_value *value, const gp_shape *shape, GError **error) {
    if (!value->numbers)
        return encode_raw(value, shape, error);
    row type = {0};
    if (!row_of(shape, &type, error))
        return NULL;
    if (value->numbers->len != type.count) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "takes %zu number%s, not %u", type.count,
                type.count == 1 ? "" : "s", value->numbers->len);
        return NULL;
    }
    g_autofree guint8 *bytes = g_malloc(shape->size);
    for (size_t i = 0; i < type.count; i++) {
        const long double number = g_array_index(value->numbers, long double, i);
        if (!gp_scalar_store(type.kind, type.size, number, bytes + i * type.size)) {
            g_autoptr(GString) text = g_string_new(NULL);
            append_number(text, number, FALSE);
            gp_fail(error, PLUGIN_ERROR_ARGUMENT, "has the type %s, which cannot hold %s",
                    type.name, text->str);
            return NULL;
        }
    }
    g_autoptr(GBytes) whole = g_bytes_new_take(g_steal_pointer(&bytes), shape->size);
    return gp_spans_overlay(NULL, 0, whole);
}

gp_value *gp_value_decode(const void *bytes, const gp_shape *shape, GError **error) {
    row type = {0};
    if (!row_of(shape, &type, error))
        return NULL;
    gp_value *value = new_numbers();
    for (size_t i = 0; i < type.count; i++)
        add_number(value,
                   gp_scalar_fetch(type.kind, type.size, (const guint8 *)bytes + i * type.size));
    return value;
}

char *gp_value_format(const gp_value *value, const gp_shape *shape) {
    row type = {.kind = GP_REAL, .size = sizeof(double)};
    if (shape)
        row_of(shape, &type, NULL);
    GString *text = g_string_new(NULL);
    GP_EACH(const long double, number, value->numbers) {
        g_string_append(text, text->len ? ", " : "");
        if (type.kind == GP_BOOLEAN)
            g_string_append(text, *number != 0 ? "true" : "false");
        else if (!gp_scalar_is_integer(type.kind) && type.size == sizeof(guint16))
            append_short(text, &type, *number);
        else
            append_number(text, *number, type.kind == GP_REAL && type.size == sizeof(float));
    }
    return g_string_free(text, FALSE);
}

static const row *scalar_called(const char *type) {
    for (size_t i = 0; type && i < G_N_ELEMENTS(scalars); i++) {
        if (g_str_equal(type, scalars[i].name))
            return &scalars[i];
    }
    return NULL;
}

gp_shape gp_shape_of_scalar(const char *type) {
    const row *scalar = scalar_called(skip_word(type, "const "));
    return scalar ? (gp_shape){scalar->size, 1, scalar->name} : (gp_shape){0};
}

gboolean gp_shape_is_integer(const gp_shape *shape) {
    const row *scalar = scalar_called(shape->element);
    return scalar && gp_scalar_is_integer(scalar->kind);
}

// Before a pointer, "const" qualifies what it points to. A '*' in template arguments is no pointer.
gboolean gp_shape_is_const(const gp_shape *shape) {
    if (!shape->element || g_str_has_suffix(shape->element, " const"))
        return shape->element != NULL;
    int depth = 0;
    for (const char *c = shape->element; *c; c++) {
        depth += (*c == '<') - (*c == '>');
        if (*c == '*' && !depth)
            return g_str_has_prefix(shape->element, "const const ");
    }
    return g_str_has_prefix(shape->element, "const ");
}

gboolean gp_shapes_equal(const gp_shape *a, const gp_shape *b) {
    return a->size == b->size && g_strcmp0(a->element, b->element) == 0;
}

char *gp_shape_describe(const gp_shape *shape) {
    if (!shape->element)
        return g_strdup_printf("%zu bytes", shape->size);
    g_autofree char *type = gp_interface_type(shape->element);
    return shape->count == 1 ? g_steal_pointer(&type)
                             : g_strdup_printf("%s[%zu]", type, shape->count);
}
