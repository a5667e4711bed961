// Lists of numbers as people write them. They stay text until the function's precision is known.
#ifndef GP_CONTROL_NUMBER_LIST_H
#define GP_CONTROL_NUMBER_LIST_H

#include "base/number.h"
#include "control/reply.h"

typedef enum gp_number_source {
    GP_NUMBERS_STDIN,   // "1,5" might be one number or two, and is refused
    GP_NUMBERS_OPTION,  // --values, where commas are known to separate
    GP_NUMBERS_REQUEST, // the elements of a JSON array
} gp_number_source;

typedef struct gp_number_word {
    const char *text;
    size_t place; // its line or, in a request, its position; from 1
} gp_number_word;

typedef struct gp_number_list {
    gp_number_source source;
    gboolean in_rows; // the reader counts each line's numbers, so commas are known to separate
    GArray *words;    // of gp_number_word
    GStringChunk *storage;
} gp_number_list;

gp_number_list *gp_number_list_new(gp_number_source source);
void gp_number_list_free(gp_number_list *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_number_list, gp_number_list_free)

// Adds one word as it is.
void gp_number_list_add(gp_number_list *list, const char *text, size_t place);

// Adds the words of `size` bytes of text, which a NUL follows. Spaces, lines, commas and semicolons
// separate them; quotes, square brackets and "# comments" are skipped. It refuses an empty field,
// and what might be one number with a decimal comma or with its digits in groups.
gboolean gp_number_list_split(gp_number_list *list, const char *text, size_t size,
                              json_t **failure);

// Refuses the list for what is wrong at a `place`: with `word` there, or with all of it for NULL.
gboolean gp_number_list_refuse(const gp_number_list *list, size_t place, const char *word,
                               const char *problem, json_t **failure);

// An array of double, each rounded to `precision`, which the caller owns.
GArray *gp_number_list_convert(const gp_number_list *list, gp_precision precision,
                               json_t **failure);

#endif
