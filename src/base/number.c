#include "base/number.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#define MINUS_SIGN "\u2212"

// GLib's locale-independent functions know only doubles, and going through one rounds twice.
static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t before) {
    freelocale(uselocale(before));
}

static double convert(const char *text, gp_precision precision, char **end) {
    return precision == GP_FLOAT ? strtof(text, end) : strtod(text, end);
}

const char *gp_number_parse(const char *text, gp_precision precision, double *number) {
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, MINUS_SIGN, "-", 2);

    const locale_t before = enter_c_locale();
    char *end = NULL;
    errno = 0;
    *number = convert(plain->str, precision, &end);
    const gboolean overflowed = errno == ERANGE && isinf(*number);
    leave_c_locale(before);

    const gboolean suffixed = end != plain->str && g_ascii_strcasecmp(end, "f") == 0 &&
                              (g_ascii_isdigit(end[-1]) || end[-1] == '.');
    if (*end == ',')
        return "has a comma; write decimals with a point, and digits without grouping";
    if (end == plain->str || (*end && !suffixed))
        return "is not a number; write one like -1.5, 2e-3, inf or nan";
    if (overflowed)
        return precision == GP_FLOAT ? "is too large for a float" : "is too large for a double";
    return NULL;
}

static gboolean try_digits(gp_number_text *out, int digits, long double near, double number,
                           gp_precision precision) {
    g_snprintf(out->text, sizeof out->text, "%.*Lg", digits, near);
    return convert(out->text, precision, NULL) == number;
}

gp_number_text gp_number_format(double number, gp_precision precision) {
    gp_number_text out = {"nan"};
    if (isnan(number))
        return out;
    const gboolean narrow = precision == GP_FLOAT;
    if (narrow)
        number = (float)number;
    // %g drops trailing zeros, so shorter forms need no try of their own, except among subnormals.
    const gboolean subnormal = fabs(number) < (narrow ? FLT_MIN : DBL_MIN);
    int digits = subnormal ? 1 : narrow ? FLT_DIG : DBL_DIG;
    // The gap below a power of two is half the gap above it, so the shortest text that reads back
    // as one may lie above it.
    const gboolean lopsided = fabs(frexp(number, &(int){0})) == 0.5;
    const long double middle = number * (1 + (narrow ? FLT_EPSILON : DBL_EPSILON) / 8.0L);

    const locale_t before = enter_c_locale();
    while (!try_digits(&out, digits, number, number, precision) &&
           !(lopsided && try_digits(&out, digits, middle, number, precision)))
        digits++;
    leave_c_locale(before);
    return out;
}
