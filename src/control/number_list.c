#include "control/number_list.h"

#include <string.h>

#define BYTE_ORDER_MARK 0xfeff
#define SIGN "(?:[-+]|\u2212)?"

// One number with a decimal comma (1,5 or 1.234,5) or with commas between groups (1,234.5).
static const char one_number[] =
    "^" SIGN "(?:(?:\\d+|[1-9]\\d{0,2}(?:\\.\\d{3})+),\\d+(?:[eE]" SIGN "\\d+)?"
    "|[1-9]\\d{0,2}(?:,\\d{2,3})*,\\d{3}(?:\\.\\d*)?),?$";

typedef struct splitter {
    gp_number_list *list;
    GRegex *one_number; // NULL where commas are known to separate
    size_t line;
    gboolean field_is_empty; // no word since the line's start or its last comma or semicolon
    gboolean field_skipped;  // an empty field has ended on this line
    json_t **failure;
} splitter;

gp_number_list *gp_number_list_new(gp_number_source source) {
    gp_number_list *list = g_new(gp_number_list, 1);
    *list = (gp_number_list){source, FALSE, g_array_new(FALSE, FALSE, sizeof(gp_number_word)),
                             g_string_chunk_new(4096)};
    return list;
}

void gp_number_list_free(gp_number_list *list) {
    g_array_unref(list->words);
    g_string_chunk_free(list->storage);
    g_free(list);
}

void gp_number_list_add(gp_number_list *list, const char *text, size_t place) {
    const gp_number_word word = {g_string_chunk_insert(list->storage, text), place};
    g_array_append_val(list->words, word);
}

gboolean gp_number_list_refuse(const gp_number_list *list, size_t place, const char *word,
                               const char *problem, json_t **failure) {
    g_autofree char *where =
        list->source == GP_NUMBERS_REQUEST ? g_strdup_printf("value %zu", place)
        : list->source == GP_NUMBERS_STDIN ? g_strdup_printf("standard input, line %zu", place)
        : list->in_rows                    ? g_strdup_printf("--values, row %zu", place)
                                           : g_strdup("--values");
    if (!word)
        return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT, "%s: %s", where, problem);
    return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT, "%s: '%.80s' %s", where, word, problem);
}

static gboolean refuse_ambiguous(const splitter *s, const char *start, const char *end) {
    g_autofree char *word = g_strndup(start, (gsize)(end - start));
    return gp_number_list_refuse(
        s->list, s->line, word,
        "could be one number or several; write decimals with a point and no grouping, "
        "and put ', ' between numbers",
        s->failure);
}

static gboolean is_blank(const char *c) {
    const gunichar character = g_utf8_get_char(c);
    return g_unichar_isspace(character) || character == BYTE_ORDER_MARK || *c == '[' || *c == ']';
}

// A typeset space between digits groups them, so it stays in the word.
static gboolean ends_run(const char *c) {
    if ((guchar)*c >= 0x80 && g_ascii_isdigit(c[-1]) && g_ascii_isdigit(*g_utf8_next_char(c)))
        return FALSE;
    return !*c || *c == ';' || is_blank(c);
}

// Whether `c` starts like the tail of "1,000" or "1 000", as no number of its own would.
static gboolean is_padded(const char *c) {
    return c[0] == '0' && g_ascii_isdigit(c[1]);
}

static gboolean add_field(splitter *s, char *field) {
    const size_t length = strlen(field);
    if (length > 2 && strchr("\"'", field[0]) && field[length - 1] == field[0]) {
        field[length - 1] = '\0';
        field++;
    }
    if (s->field_skipped)
        return gp_number_list_refuse(s->list, s->line, field,
                                     "follows an empty field; write nan for a missing number",
                                     s->failure);
    gp_number_list_add(s->list, field, s->line);
    s->field_is_empty = FALSE;
    return TRUE;
}

static void end_field(splitter *s) {
    s->field_skipped |= s->field_is_empty;
    s->field_is_empty = TRUE;
}

// A run has no blanks or semicolons, and may have commas.
static gboolean add_run(splitter *s, const char *start, const char *end) {
    g_autofree char *run = g_strndup(start, (gsize)(end - start));
    if (s->one_number && strchr(run, ',') && g_regex_match(s->one_number, run, 0, NULL))
        return refuse_ambiguous(s, start, end);
    gboolean quoted = FALSE;
    char *field = run;
    for (char *c = run; *c; c++) {
        quoted ^= *c == '"';
        if (*c != ',' || quoted)
            continue;
        if (c > field && g_ascii_isdigit(c[-1]) && is_padded(c + 1))
            return refuse_ambiguous(s, start, end);
        *c = '\0';
        if (*field && !add_field(s, field))
            return FALSE;
        end_field(s);
        field = c + 1;
    }
    return !*field || add_field(s, field);
}

// Returns what follows the run that starts at `start`, or NULL on failure.
static const char *take_run(splitter *s, const char *start) {
    const char *end = g_utf8_next_char(start);
    while (!ends_run(end))
        end = g_utf8_next_char(end);
    if (*end == ' ' && g_ascii_isdigit(end[-1]) && is_padded(end + 1) && g_ascii_isdigit(end[3])) {
        refuse_ambiguous(s, start, end + 1 + strspn(end + 1, "0123456789"));
        return NULL;
    }
    return add_run(s, start, end) ? end : NULL;
}

static gboolean split(splitter *s, const char *c) {
    while (c && *c) {
        if (*c == '\n' || *c == '\r') {
            c += c[0] == '\r' && c[1] == '\n' ? 2 : 1;
            s->line++;
            s->field_is_empty = TRUE;
            s->field_skipped = FALSE;
        } else if (*c == ';') {
            end_field(s);
            c++;
        } else if (*c == '#' && strchr("# \t\r\n", c[1])) {
            // Not every '#': a spreadsheet's "#N/A" stands where a number should.
            c += strcspn(c, "\r\n");
        } else {
            c = is_blank(c) ? g_utf8_next_char(c) : take_run(s, c);
        }
    }
    return c != NULL;
}

gboolean gp_number_list_split(gp_number_list *list, const char *text, size_t size,
                              json_t **failure) {
    const char *invalid = NULL;
    if (!g_utf8_validate_len(text, size, &invalid)) {
        size_t line = 1;
        for (const char *c = text; c < invalid; c++)
            line += *c == '\n';
        return gp_number_list_refuse(list, line, NULL, "this is not UTF-8 text; save it as UTF-8",
                                     failure);
    }
    // "1,5" is two values of the option, but in "1,5 2,5" the commas may be decimal.
    const gboolean commas_separate =
        list->in_rows || (list->source == GP_NUMBERS_OPTION && !strpbrk(text, "; \t\n"));
    g_autoptr(GRegex) pattern = commas_separate ? NULL : g_regex_new(one_number, 0, 0, NULL);
    splitter s = {
        .list = list, .one_number = pattern, .line = 1, .field_is_empty = TRUE, .failure = failure};
    return split(&s, text);
}

GArray *gp_number_list_convert(const gp_number_list *list, gp_precision precision,
                               json_t **failure) {
    g_autoptr(GArray) numbers = g_array_sized_new(FALSE, FALSE, sizeof(double), list->words->len);
    for (guint i = 0; i < list->words->len; i++) {
        const gp_number_word *word = &g_array_index(list->words, gp_number_word, i);
        double number = 0;
        const char *problem = gp_number_parse(word->text, precision, &number);
        if (problem) {
            gp_number_list_refuse(list, word->place, word->text, problem, failure);
            return NULL;
        }
        g_array_append_val(numbers, number);
    }
    return g_steal_pointer(&numbers);
}
