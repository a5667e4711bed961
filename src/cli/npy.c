// A file is a magic string, a version, the header's length, the header, and the elements. The
// header is the text of a Python dict, whose "descr" gives the type.
#include "cli/npy.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = sizeof MAGIC - 1, LENGTH_AT = MAGIC_SIZE + 2, DATA_ALIGNMENT = 64 };

typedef struct header {
    char *descr;
    gboolean column_major;
    int32_t ndim;
    int64_t shape[PLUGIN_MAX_AXES];
    size_t size; // with all that comes before it
} header;

static void append_descr(GString *text, const plugin_element *element);

static void append_padding(GString *text, size_t size) {
    if (size)
        g_string_append_printf(text, "('', '|V%zu'), ", size);
}

static void append_members(GString *text, const plugin_element *element) {
    size_t end = 0;
    g_string_append_c(text, '[');
    for (size_t i = 0; i < element->member_count; i++) {
        const plugin_element *member = element->members[i];
        append_padding(text, member->offset - MIN(end, member->offset));
        g_string_append_printf(text, "('%s', ", member->name);
        append_descr(text, member);
        if (member->count != 1)
            g_string_append_printf(text, ", (%zu,)", member->count);
        g_string_append(text, "), ");
        end = member->offset + member->count * member->size;
    }
    append_padding(text, element->size - end);
    g_string_append_c(g_string_truncate(text, text->len - 2), ']');
}

// As NumPy spells it. It has no bfloat16, and saves that of ml_dtypes as two bytes.
static void append_descr(GString *text, const plugin_element *element) {
    static const char letters[] = "iufVVcb"; // by plugin_type_code
    const uint8_t code = element->type.code;
    if (code == PLUGIN_TYPE_OPAQUE && element->member_count) {
        append_members(text, element);
        return;
    }
    const gboolean has_order = code != PLUGIN_TYPE_OPAQUE && element->size > 1;
    g_string_append_printf(text, "'%c%c%zu'", has_order ? '<' : '|', letters[code], element->size);
}

static char *descr_of(const plugin_element *element) {
    GString *text = g_string_new(NULL);
    append_descr(text, element);
    return g_string_free(text, FALSE);
}

// Without what writers differ in: spaces, and the mark of a type that has no byte order.
static GString *plain_descr(const char *descr) {
    GString *text = g_string_new(descr);
    g_string_replace(text, " ", "", 0);
    g_string_replace(text, "'|", "'<", 0);
    return text;
}

static gboolean describes(const char *descr, const plugin_element *element) {
    g_autofree char *its_own = descr_of(element);
    g_autoptr(GString) wanted = plain_descr(its_own);
    g_autoptr(GString) found = plain_descr(descr);
    return g_string_equal(wanted, found);
}

// Whether the last axis holds the members of `element`.
static gboolean holds_members(const header *h, const plugin_element *element) {
    if (!element->member_count || !h->ndim || (h->column_major && h->ndim > 1))
        return FALSE;
    size_t count = 0;
    for (size_t i = 0; i < element->member_count; i++) {
        if (!describes(h->descr, element->members[i]))
            return FALSE;
        count += element->members[i]->count;
    }
    return (size_t)h->shape[h->ndim - 1] == count &&
           count * element->members[0]->size == element->size;
}

static char *find_value(const char *text, const char *key, const char *form) {
    g_autofree char *pattern = g_strdup_printf("'%s'\\s*:\\s*%s", key, form);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static gboolean parse_shape(const char *text, header *h) {
    g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);
    for (char **word = words; *word; word++) {
        if (**word &&
            (h->ndim == PLUGIN_MAX_AXES ||
             !g_ascii_string_to_signed(*word, 10, 0, G_MAXINT64, &h->shape[h->ndim++], NULL)))
            return FALSE;
    }
    return TRUE;
}

// Returns NULL, or what is wrong. The caller frees the header's `descr` in either case.
static const char *parse_header(const char *file, size_t size, header *h) {
    if (size >= 2 && memcmp(file, "PK", 2) == 0)
        return "is an .npz archive; save each array with numpy.save()";
    if (size < LENGTH_AT || memcmp(file, MAGIC, MAGIC_SIZE) != 0)
        return "is not a .npy file; text goes on standard input";
    if (file[MAGIC_SIZE] < 1 || file[MAGIC_SIZE] > 3)
        return "has a version of the .npy format other than 1, 2 or 3";
    const size_t start = LENGTH_AT + (file[MAGIC_SIZE] == 1 ? 2 : 4);
    guint32 length = 0;
    if (size >= start)
        memcpy(&length, file + LENGTH_AT, start - LENGTH_AT);
    h->size = start + GUINT32_FROM_LE(length);
    if (size < h->size)
        return "ends inside its header";
    g_autofree char *text = g_strndup(file + start, h->size - start);
    g_autofree char *order = find_value(text, "fortran_order", "(True|False)");
    g_autofree char *shape = find_value(text, "shape", "\\(([^)]*)\\)");
    h->descr = find_value(text, "descr", "('[^']*'|\\[.*\\])");
    h->column_major = g_strcmp0(order, "True") == 0;
    if (!h->descr || !order || !shape)
        return "has a damaged header";
    return parse_shape(shape, h) ? NULL : "has a damaged shape, or more than 32 axes";
}

static gboolean check_type(const char *path, header *h, const plugin_element *element,
                           json_t **failure) {
    if (describes(h->descr, element))
        return TRUE;
    if (holds_members(h, element)) {
        h->ndim--;
        return TRUE;
    }
    g_autofree char *wanted = descr_of(element);
    return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT,
                     "%s holds %.200s, but its argument is a %s, which is %s; convert it with "
                     "NumPy's astype()",
                     path, h->descr, element->type_name, wanted);
}

static gboolean check_size(const char *path, const header *h, size_t element_size, size_t found,
                           json_t **failure) {
    gsize wanted = element_size;
    gboolean fits = TRUE;
    for (int32_t axis = 0; axis < h->ndim; axis++)
        fits = fits && g_size_checked_mul(&wanted, wanted, (gsize)h->shape[axis]);
    return (fits && wanted == found) ||
           gp_refuse(failure, PLUGIN_ERROR_ARGUMENT, "%s has %zu bytes of data, %s its shape needs",
                     path, found, fits && found > wanted ? "more than" : "fewer than");
}

cli_array *cli_npy_read(const char *path, const plugin_element *element, json_t **failure) {
    g_autoptr(GError) error = NULL;
    g_autofree char *file = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &file, &size, &error)) {
        gp_refuse(failure, PLUGIN_ERROR_SYSTEM, "%s", error->message);
        return NULL;
    }
    header h = {0};
    const char *problem = parse_header(file, size, &h);
    cli_array *array = NULL;
    if (problem)
        gp_refuse(failure, PLUGIN_ERROR_ARGUMENT, "%s %s", path, problem);
    else if (check_type(path, &h, element, failure) &&
             check_size(path, &h, element->size, size - h.size, failure))
        array = cli_array_new(element, h.ndim, h.shape, failure);
    g_free(h.descr);
    if (array) {
        array->column_major = h.column_major;
        memcpy(array->data, file + h.size, size - h.size);
    }
    return array;
}

// All that comes before the elements.
static GString *header_of(const cli_array *array) {
    g_autofree char *descr = descr_of(array->element);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "{'descr': %s, 'fortran_order': %s, 'shape': (", descr,
                    array->column_major ? "True" : "False");
    for (int32_t axis = 0; axis < array->ndim; axis++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, axis ? ", " : "", array->shape[axis]);
    g_string_append(text, array->ndim == 1 ? ",), }" : "), }");

    // Version 1 serves more readers, and version 3 has room for more text, in UTF-8.
    const gboolean simple = text->len < G_MAXUINT16 - DATA_ALIGNMENT && g_str_is_ascii(text->str);
    const size_t length_size = simple ? 2 : 4;
    while ((LENGTH_AT + length_size + text->len + 1) % DATA_ALIGNMENT)
        g_string_append_c(text, ' ');
    g_string_append_c(text, '\n');
    const guint32 length = GUINT32_TO_LE((guint32)text->len);
    GString *all = g_string_new_len(simple ? MAGIC "\1" : MAGIC "\3", LENGTH_AT);
    g_string_append_len(all, (const char *)&length, (gssize)length_size);
    return g_string_append(all, text->str);
}

gboolean cli_npy_write(const char *path, const cli_array *array, json_t **failure) {
    g_autoptr(GString) start = header_of(array);
    FILE *file = fopen(path, "wbe");
    gboolean written =
        file && fwrite(start->str, start->len, 1, file) == 1 &&
        fwrite(array->data, array->element->size, array->count, file) == array->count;
    if (file && fclose(file) != 0)
        written = FALSE;
    return written ||
           gp_refuse(failure, PLUGIN_ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
}
