#include "toolchain/object/records.h"

#include "base/error.h"
#include "process/wire.h"
#include "toolchain/names.h"
#include "toolchain/object/resources.h"

#include <gpuplug/detail/abi.h>
#include <string.h>

// The fields of a record of this kind, with the kind first; NULL for any other symbol.
static char **record_fields(const gp_symbol *symbol, const char *kind, guint least) {
    if (!symbol->data || symbol->size <= GPUPLUG_RECORD_TEXT_OFFSET)
        return NULL;
    const char *text = (const char *)symbol->data + GPUPLUG_RECORD_TEXT_OFFSET;
    if (!memchr(text, 0, symbol->size - GPUPLUG_RECORD_TEXT_OFFSET) ||
        !g_str_has_prefix(text, kind) || !strstr(symbol->name, "gpuplug_record"))
        return NULL;
    g_auto(GStrv) fields = g_strsplit(text, "\n", 0);
    return g_strv_length(fields) > least ? g_steal_pointer(&fields) : NULL;
}

static const gp_symbol *pointed_at(const gp_object *object, const gp_symbol *record,
                                   size_t offset) {
    if (!record->relocations)
        return NULL;
    GP_EACH(const gp_relocation, relocation, record->relocations) {
        if (relocation->offset == offset)
            return &object->cubin->symbols[relocation->target];
    }
    return NULL;
}

static size_t take_number(char **text) {
    const size_t number = g_ascii_strtoull(*text, text, 10);
    *text += **text == ' ';
    return number;
}

static gp_shape read_shape(const gp_object *object, size_t size, char *text) {
    const size_t count = take_number(&text);
    return (gp_shape){size, count, g_string_chunk_insert(object->strings, text)};
}

static gboolean read_parameters(const gp_object *object, const gp_symbol *record, GError **error) {
    g_auto(GStrv) fields = record_fields(record, "parameters\n", 1);
    if (!fields)
        return TRUE;
    guint64 place[2];
    memcpy(place, record->data, sizeof place);
    if (record->relocations || !gp_range_fits(place[0], place[1], record->size)) {
        g_autofree char *type = gp_interface_type(fields[1]);
        return gp_fail(error, PLUGIN_ERROR_SOURCE,
                       "the defaults of %s must be plain numbers, not addresses", type);
    }
    gp_parameters *parameters = g_new(gp_parameters, 1);
    *parameters = (gp_parameters){g_string_chunk_insert(object->strings, fields[1]),
                                  g_array_new(FALSE, FALSE, sizeof(gp_field)),
                                  g_bytes_new(record->data + place[0], place[1])};
    g_ptr_array_add(object->parameters, parameters);
    for (char **line = fields + 2; *line; line++) {
        char *rest = *line + strcspn(*line, " ");
        gp_field field = {.name = g_string_chunk_insert_len(object->strings, *line, rest - *line)};
        field.offset = take_number(&rest);
        const size_t size = take_number(&rest);
        field.shape = read_shape(object, size, rest);
        if (field.offset <= place[1] && size <= place[1] - field.offset)
            g_array_append_val(parameters->fields, field);
    }
    return TRUE;
}

static gboolean read_export(const gp_object *object, const gp_symbol *record, GError **error) {
    g_auto(GStrv) fields = record_fields(record, "export\n", 4);
    const gp_symbol *function = fields ? pointed_at(object, record, 0) : NULL;
    if (!function)
        return TRUE;
    gp_export made = {
        .name = g_string_chunk_insert(object->strings, fields[1] + strspn(fields[1], "&:")),
        .interface = g_string_chunk_insert(object->strings, fields[2]),
        .record = record->name,
        .kernel = function->kind == GP_SYMBOL_KERNEL ? function : NULL,
        .prototype = function->taken_as,
        .kinds = fields[5] ? g_string_chunk_insert(object->strings, fields[5]) : NULL,
        .loop_type = *fields[3] ? gp_interface_hash(fields[3]) : 0,
    };
    if (g_str_has_prefix(made.interface, "__global__") && !made.kernel)
        return gp_fail(error, PLUGIN_ERROR_SOURCE,
                       "'%s' is exported as a kernel, but is not a __global__ function", made.name);
    const gp_export *earlier = gp_object_export(object, made.name);
    if (earlier)
        return g_str_equal(earlier->interface, made.interface) ||
               gp_fail(error, PLUGIN_ERROR_SOURCE,
                       "'%s' is exported with two interfaces; give one of them another name with "
                       "PLUGIN_EXPORT_AS",
                       made.name);
    for (guint i = 0; i < object->parameters->len; i++) {
        const gp_parameters *parameters = object->parameters->pdata[i];
        if (g_str_equal(parameters->type, fields[4]))
            made.parameters = parameters;
    }
    // No kernel of the user's calls our own loop, so what that needs is no cost to them.
    const gp_symbol *loop = g_str_has_prefix(fields[3], GPUPLUG_FOLD_NAME)
                                ? NULL
                                : pointed_at(object, record, sizeof(guint64));
    const gp_resources used =
        gp_resources_of(object->cubin, function, loop, gp_get_text(object->entry, "report"));
    made.registers = used.registers;
    made.stack = used.stack;
    made.spills = used.spills;
    made.recursive = used.recursive;
    g_array_append_val(object->exports, made);
    return TRUE;
}

static void read_declaration(const gp_object *object, const gp_symbol *record, const char *kind,
                             GArray *list) {
    g_auto(GStrv) fields = record_fields(record, kind, 2);
    if (!fields)
        return;
    const gp_declaration made = {g_string_chunk_insert(object->strings, fields[1]),
                                 g_string_chunk_insert(object->strings, fields[2]), record->name};
    g_array_append_val(list, made);
}

// Whether `given`, written in some scope, may stand for the variable with this qualified name.
static gboolean may_name(const char *given, const char *qualified) {
    g_autofree char *whole = g_strconcat("::", qualified, NULL);
    if (g_str_has_prefix(given, "::"))
        return gp_equal_but_for_spaces(given, whole);
    for (const char *colons = whole; colons; colons = strstr(colons + 2, "::")) {
        if (gp_equal_but_for_spaces(given, colons + 2))
            return TRUE;
    }
    return FALSE;
}

static gboolean same_identifier(const char *a, const char *b) {
    g_autofree char *first = gp_last_identifier(a);
    g_autofree char *second = gp_last_identifier(b);
    return g_str_equal(first, second);
}

// Which of a plugin's several files a symbol is private to, or -1. The merge of their PTX leaves
// that as a suffix, ahead of the plugin's own.
static gint64 file_of(const gp_symbol *symbol) {
    const char *suffix = strstr(symbol->name, GP_SUFFIX_START);
    return suffix && strstr(suffix + 1, GP_SUFFIX_START)
               ? g_ascii_strtoll(suffix + strlen(GP_SUFFIX_START), NULL, 10)
               : -1;
}

// Whether code in `file` can name the variable: one of its own hides another file's of that name.
static gboolean is_seen_from(const gp_cubin *cubin, gint64 file, const gp_symbol *variable,
                             const char *name) {
    if (file < 0 || file_of(variable) >= 0)
        return file < 0 || file_of(variable) == file;
    GP_EACH_SYMBOL(s, cubin) {
        g_autofree char *own = file_of(s) == file ? gp_demangle(s->name) : NULL;
        if (g_strcmp0(own, name) == 0)
            return FALSE;
    }
    return TRUE;
}

// Counts the variables that `given`, in `record`, may name. If its scopes fit none, they are
// aliases.
static guint find_named(const gp_object *object, const gp_symbol *record, const char *given,
                        const gp_symbol **found) {
    guint count = 0;
    for (int by_alias = 0; by_alias < 2 && !count; by_alias++) {
        GP_EACH_SYMBOL(symbol, object->cubin) {
            const gboolean variable =
                symbol->kind == GP_SYMBOL_GLOBAL || symbol->kind == GP_SYMBOL_CONSTANT;
            g_autofree char *name = variable ? gp_demangle(symbol->name) : NULL;
            if (name && (by_alias ? same_identifier(given, name) : may_name(given, name)) &&
                is_seen_from(object->cubin, file_of(record), symbol, name)) {
                *found = symbol;
                count++;
            }
        }
    }
    return count;
}

static gboolean check_variable_name(const gp_object *object, const gp_symbol *record,
                                    GError **error) {
    g_auto(GStrv) fields = record->relocations ? NULL : record_fields(record, "variable\n", 3);
    const gp_symbol *found = NULL;
    return !fields || find_named(object, record, fields[3], &found) <= 1 ||
           gp_fail(error, PLUGIN_ERROR_SOURCE,
                   "'%s' may be any of several variables; give %s its full name, "
                   "starting with '::'",
                   fields[3], *fields[1] ? "PLUGIN_KEEP" : "PLUGIN_VARIABLE");
}

static void read_variable_type(const gp_object *object, const gp_symbol *record) {
    g_auto(GStrv) fields = record_fields(record, "variable\n", 2);
    const gp_symbol *target = fields ? pointed_at(object, record, 0) : NULL;
    if (fields && fields[3] && !target)
        find_named(object, record, fields[3], &target);
    GP_EACH(gp_variable, variable, object->variables) {
        if (!target || variable->symbol != target->name)
            continue;
        variable->keep |= *fields[1] != '\0';
        // The record of a reference points at another variable, whose type it need not have.
        if (!variable->shape.element || !fields[3] || same_identifier(fields[3], variable->name))
            variable->shape = read_shape(object, target->size, fields[2]);
    }
}

static gboolean check_version(const gp_symbol *symbol, GError **error) {
    static const char start[] = "gpuplug_record_v";
    const char *ours = strstr(symbol->name, "7gpuplug6detail");
    const char *name = ours ? strstr(ours, start) : NULL;
    const guint64 version = name ? g_ascii_strtoull(name + strlen(start), NULL, 10) : 0;
    return version <= GPUPLUG_RECORD_VERSION ||
           gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                   "it was built with the headers of a later gpuplug (its records have version "
                   "%" G_GUINT64_FORMAT ", and this library reads up to %d); update the library, "
                   "or build it again with this library's headers",
                   version, GPUPLUG_RECORD_VERSION);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const gp_export *)a)->name, ((const gp_export *)b)->name);
}

gboolean gp_read_records(const gp_object *object, GError **error) {
    const gp_symbol *const first = object->cubin->symbols;
    const gp_symbol *const end = first + object->cubin->count;
    for (const gp_symbol *symbol = first; symbol < end; symbol++) {
        if (!check_version(symbol, error) || !read_parameters(object, symbol, error) ||
            !check_variable_name(object, symbol, error))
            return FALSE;
        read_declaration(object, symbol, "slot\n", object->slots);
        read_declaration(object, symbol, "interface\n", object->interfaces);
    }
    for (const gp_symbol *symbol = first; symbol < end; symbol++) {
        if (!read_export(object, symbol, error))
            return FALSE;
    }
    g_array_sort(object->exports, by_name);
    return TRUE;
}

void gp_read_variable_records(const gp_object *object) {
    for (guint i = 0; i < object->cubin->count; i++)
        read_variable_type(object, &object->cubin->symbols[i]);
}
