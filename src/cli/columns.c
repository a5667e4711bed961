#include "cli/columns.h"

#include "cli/input.h"
#include "cli/scalar.h"

#include <stdio.h>

typedef struct column {
    size_t array;  // its index
    size_t offset; // in an element
    plugin_array_type type;
} column;

// FALSE if a part of the element is no number.
static gboolean add_columns(GArray *columns, const plugin_element *element, column at) {
    at.type = element->type;
    if (at.type.code == PLUGIN_TYPE_COMPLEX) {
        at.type = (plugin_array_type){PLUGIN_TYPE_FLOAT, at.type.bits / 2, 1};
        g_array_append_val(columns, at);
        at.offset += element->size / 2;
    }
    if (at.type.code != PLUGIN_TYPE_OPAQUE) {
        g_array_append_val(columns, at);
        return TRUE;
    }
    for (size_t i = 0; i < element->member_count; i++) {
        const plugin_element *member = element->members[i];
        for (size_t k = 0; k < member->count; k++) {
            const size_t offset = at.offset + member->offset + k * member->size;
            if (!add_columns(columns, member, (column){.array = at.array, .offset = offset}))
                return FALSE;
        }
    }
    return element->member_count > 0;
}

static GArray *columns_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(column));
}

gboolean cli_columns_check(const plugin_element *const *elements, size_t count, const char *option,
                           json_t **failure) {
    g_autoptr(GArray) columns = columns_new();
    for (size_t i = 0; i < count; i++) {
        if (!add_columns(columns, elements[i], (column){0}))
            return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT,
                             "the members of %s are not known, so it has no text; use %s",
                             elements[i]->type_name, option);
    }
    return TRUE;
}

static char *place_of(const GPtrArray *arrays, const column *c, size_t row) {
    const cli_array *array = arrays->pdata[c->array];
    return array->data + row * array->element->size + c->offset;
}

// One column may be laid out in any way. With more, a number too few would shift all that follow.
static gboolean check_rows(const gp_number_list *list, guint width, const char *function,
                           json_t **failure) {
    const GArray *words = list->words;
    if (width > 1 && !words->len)
        return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT,
                         "%s, which takes %u numbers in each row, but the input has none", function,
                         width);
    for (guint start = 0, end = 0; width > 1 && start < words->len; start = end) {
        const size_t line = g_array_index(words, gp_number_word, start).place;
        while (end < words->len && g_array_index(words, gp_number_word, end).place == line)
            end++;
        if (end - start == width)
            continue;
        g_autofree char *problem = g_strdup_printf(
            "%s, which takes %u numbers in each row, and not %u%s", function, width, end - start,
            list->source == GP_NUMBERS_OPTION ? "; put ';' between rows" : "");
        return gp_number_list_refuse(list, line, NULL, problem, failure);
    }
    return TRUE;
}

GPtrArray *cli_columns_read(const cli_arguments *arguments, const plugin_array_signature *signature,
                            const char *function, json_t **failure) {
    g_autoptr(GArray) columns = columns_new();
    for (size_t i = 0; i < signature->input_count; i++)
        add_columns(columns, signature->inputs[i], (column){.array = i});
    g_autoptr(gp_number_list) list = cli_read_numbers(arguments, columns->len > 1, failure);
    if (!list || !check_rows(list, columns->len, function, failure))
        return NULL;

    const int64_t rows = list->words->len / columns->len;
    g_autoptr(GPtrArray) arrays = cli_arrays_new();
    for (size_t i = 0; i < signature->input_count; i++) {
        cli_array *array = cli_array_new(signature->inputs[i], 1, &rows, failure);
        if (!array)
            return NULL;
        g_ptr_array_add(arrays, array);
    }
    for (guint i = 0; i < list->words->len; i++) {
        const gp_number_word *word = &g_array_index(list->words, gp_number_word, i);
        const column *c = &g_array_index(columns, column, i % columns->len);
        g_autofree char *problem =
            cli_scalar_parse(word->text, c->type, place_of(arrays, c, i / columns->len));
        if (problem) {
            gp_number_list_refuse(list, word->place, word->text, problem, failure);
            return NULL;
        }
    }
    return g_steal_pointer(&arrays);
}

void cli_columns_print(const GPtrArray *arrays) {
    g_autoptr(GArray) columns = columns_new();
    size_t rows = 0;
    for (guint i = 0; i < arrays->len; i++) {
        const cli_array *array = arrays->pdata[i];
        add_columns(columns, array->element, (column){.array = i});
        rows = array->count;
    }
    for (size_t row = 0; row < rows; row++) {
        for (guint i = 0; i < columns->len; i++) {
            const column *c = &g_array_index(columns, column, i);
            printf("%s%c", cli_scalar_format(c->type, place_of(arrays, c, row)).text,
                   i + 1 < columns->len ? ' ' : '\n');
        }
    }
}
