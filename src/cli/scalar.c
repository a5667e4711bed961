#include "cli/scalar.h"

#include "base/scalar.h"

#include <locale.h>
#include <stdlib.h>

static gp_scalar_kind kind_of(plugin_array_type type) {
    switch (type.code) {
    case PLUGIN_TYPE_INT:
        return GP_SIGNED;
    case PLUGIN_TYPE_UINT:
        return GP_UNSIGNED;
    case PLUGIN_TYPE_BOOL:
        return GP_BOOLEAN;
    case PLUGIN_TYPE_BFLOAT:
        return GP_BFLOAT;
    default:
        return GP_REAL;
    }
}

// For a text that gp_number_parse() accepts. It keeps every digit of a 64-bit integer.
static long double read_exactly(const char *text) {
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u2212", "-", 2);
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const long double number = strtold_l(plain->str, NULL, c_locale);
    freelocale(c_locale);
    return number;
}

static char *describe_misfit(gp_scalar_kind kind, unsigned bits) {
    if (kind == GP_BOOLEAN)
        return g_strdup("is not a bool; write true, false, 1 or 0");
    if (!gp_scalar_is_integer(kind))
        return g_strdup_printf("is too large for a %s", kind == GP_BFLOAT ? "bfloat16" : "half");
    return g_strdup_printf("is not a whole number that fits %s integer of %u bits",
                           kind == GP_SIGNED ? "a signed" : "an unsigned", bits);
}

char *cli_scalar_parse(const char *text, plugin_array_type type, void *place) {
    const gp_scalar_kind kind = kind_of(type);
    if (kind == GP_BOOLEAN) {
        text = g_ascii_strcasecmp(text, "true") == 0    ? "1"
               : g_ascii_strcasecmp(text, "false") == 0 ? "0"
                                                        : text;
    }
    const gboolean is_native = kind == GP_REAL && type.bits > 16;
    double rounded = 0;
    const char *problem =
        gp_number_parse(text, is_native && type.bits == 32 ? GP_FLOAT : GP_DOUBLE, &rounded);
    if (problem && kind != GP_BOOLEAN)
        return g_strdup(problem);
    if (problem ||
        !gp_scalar_store(kind, type.bits / 8U, is_native ? rounded : read_exactly(text), place))
        return describe_misfit(kind, type.bits);
    return NULL;
}

// The number with the fewest digits that a half or a bfloat16 rounds to `number`.
static double shorten(gp_scalar_kind kind, double number) {
    static const char *const formats[] = {"%.0e", "%.1e", "%.2e", "%.3e", "%.4e"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        const double near =
            g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], number), NULL);
        guint16 bits = 0;
        if (gp_scalar_store(kind, sizeof bits, near, &bits) &&
            gp_scalar_fetch(kind, sizeof bits, &bits) == number)
            return near;
    }
    return number;
}

gp_number_text cli_scalar_format(plugin_array_type type, const void *place) {
    const gp_scalar_kind kind = kind_of(type);
    const long double number = gp_scalar_fetch(kind, type.bits / 8U, place);
    gp_number_text out;
    if (kind == GP_BOOLEAN)
        g_strlcpy(out.text, number != 0 ? "true" : "false", sizeof out.text);
    else if (gp_scalar_is_integer(kind))
        g_snprintf(out.text, sizeof out.text, "%.0Lf", number);
    else if (type.bits == 16)
        out = gp_number_format(shorten(kind, (double)number), GP_DOUBLE);
    else
        out = gp_number_format((double)number, type.bits == 32 ? GP_FLOAT : GP_DOUBLE);
    return out;
}
