// One number to and from text, exactly, whatever the program's locale.
#ifndef GP_BASE_NUMBER_H
#define GP_BASE_NUMBER_H

#include <glib.h>

// A double holds either: every float is exactly a double.
typedef enum gp_precision { GP_FLOAT, GP_DOUBLE } gp_precision;

typedef struct gp_number_text {
    char text[32];
} gp_number_text;

// Reads a decimal or hexadecimal number, "inf" or "nan", and rounds it once, to `precision`. It may
// have C's suffix f, or a typeset minus sign. Returns NULL, or else what is wrong, as static words
// that follow the text in a message.
const char *gp_number_parse(const char *text, gp_precision precision, double *number);

// The fewest digits that read back as `number`, once that is rounded to `precision`.
gp_number_text gp_number_format(double number, gp_precision precision);

#endif
