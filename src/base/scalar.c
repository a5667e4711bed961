#include "base/scalar.h"

#include <math.h>
#include <string.h>

// The two formats of 16 bits differ only in where the exponent ends.
typedef struct short_format {
    int fraction_bits, bias;
} short_format;

enum { SHORT_SIGN = 0x8000 };

static short_format format_of(gp_scalar_kind kind) {
    return kind == GP_BFLOAT ? (short_format){7, 127} : (short_format){10, 15};
}

static unsigned infinity_of(short_format format) {
    return (unsigned)(2 * format.bias + 1) << format.fraction_bits;
}

static unsigned encode_magnitude(short_format format, long double magnitude) {
    if (isnan(magnitude))
        return SHORT_SIGN - 1;
    if (magnitude >= ldexpl(1, format.bias + 1))
        return infinity_of(format);
    const int least = 1 - format.bias;
    const int exponent = magnitude < ldexpl(1, least) ? least : ilogbl(magnitude);
    const long double exact = ldexpl(magnitude, format.fraction_bits - exponent);
    // The leading digit adds one to the exponent's field, and so does a carry from rounding.
    return ((unsigned)(exponent - least) << format.fraction_bits) +
           (unsigned)(exact - remainderl(exact, 1));
}

static gboolean store_short(short_format format, long double number, void *to) {
    const unsigned magnitude = encode_magnitude(format, fabsl(number));
    const guint16 bits = (guint16)(magnitude | (signbit(number) ? SHORT_SIGN : 0));
    memcpy(to, &bits, sizeof bits);
    return magnitude != infinity_of(format) || isinf(number);
}

static long double decode_short(short_format format, unsigned bits) {
    const unsigned magnitude = bits % SHORT_SIGN;
    const int above_least = MAX(1, (int)(magnitude >> format.fraction_bits)) - 1;
    const long double value =
        magnitude > infinity_of(format) ? NAN
        : magnitude == infinity_of(format)
            ? INFINITY
            : ldexpl(magnitude - ((unsigned)above_least << format.fraction_bits),
                     above_least + 1 - format.bias - format.fraction_bits);
    return bits & SHORT_SIGN ? -value : value;
}

// GPUs and their hosts are little-endian, so a narrow integer is the start of a wide one.
static gboolean store_integer(gp_scalar_kind kind, size_t size, long double number, void *to) {
    const int bits = kind == GP_BOOLEAN ? 1 : (int)size * 8 - (kind == GP_SIGNED);
    const long double end = ldexpl(1, bits);
    if (!(number == floorl(number) && number < end && number >= (kind == GP_SIGNED ? -end : 0)))
        return FALSE;
    const unsigned __int128 whole =
        number < 0 ? (unsigned __int128)(__int128)number : (unsigned __int128)number;
    memcpy(to, &whole, size);
    return TRUE;
}

gboolean gp_scalar_store(gp_scalar_kind kind, size_t size, long double number, void *to) {
    if (gp_scalar_is_integer(kind))
        return store_integer(kind, size, number, to);
    if (size == sizeof(guint16))
        return store_short(format_of(kind), number, to);
    const float narrow = (float)number;
    const double wide = (double)number;
    memcpy(to, size == sizeof narrow ? (const void *)&narrow : &wide, size);
    return size != sizeof narrow || !isinf(narrow) || isinf(number);
}

long double gp_scalar_fetch(gp_scalar_kind kind, size_t size, const void *from) {
    union {
        guint64 whole;
        float narrow;
        double wide;
    } bits = {0};
    memcpy(&bits, from, size);
    if (!gp_scalar_is_integer(kind))
        return size == sizeof(guint16) ? decode_short(format_of(kind), (unsigned)bits.whole)
               : size == sizeof(float) ? bits.narrow
                                       : bits.wide;
    const gboolean negative = kind == GP_SIGNED && (((const guint8 *)from)[size - 1] & 0x80);
    return (long double)bits.whole - (negative ? ldexpl(1, (int)size * 8) : 0);
}
