#include "toolchain/object.h"

#include "base/error.h"
#include "process/wire.h"
#include "toolchain/names.h"
#include "toolchain/resources.h"

#include <gpuplug/detail/abi.h>
#include <string.h>

static const char *keep(const gp_object *object, const char *text) {
    return g_string_chunk_insert(object->strings, text);
}

static const char *keep_and_free(const gp_object *object, char *text) {
    g_autofree char *owned = text;
    return keep(object, owned);
}

static gboolean is_variable(const gp_symbol *symbol) {
    return symbol->defined && symbol->size &&
           (symbol->kind == GP_SYMBOL_GLOBAL || symbol->kind == GP_SYMBOL_CONSTANT);
}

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
    return (gp_shape){size, count, keep(object, text)};
}

static void free_parameters(void *data) {
    gp_parameters *parameters = data;
    g_array_unref(parameters->fields);
    g_bytes_unref(parameters->defaults);
    g_free(parameters);
}

static gboolean read_parameters(const gp_object *object, const gp_symbol *record, GError **error) {
    g_auto(GStrv) fields = record_fields(record, "parameters\n", 1);
    if (!fields)
        return TRUE;
    guint64 place[2];
    memcpy(place, record->data, sizeof place);
    if (record->relocations || place[0] > record->size || place[1] > record->size - place[0]) {
        g_autofree char *type = gp_interface_type(fields[1]);
        return gp_fail(error, PLUGIN_ERROR_SOURCE,
                       "the defaults of %s must be plain numbers, not addresses", type);
    }
    gp_parameters *parameters = g_new(gp_parameters, 1);
    *parameters =
        (gp_parameters){keep(object, fields[1]), g_array_new(FALSE, FALSE, sizeof(gp_field)),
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
        .name = keep(object, fields[1] + strspn(fields[1], "&:")),
        .interface = keep(object, fields[2]),
        .record = record->name,
        .kernel = function->kind == GP_SYMBOL_KERNEL ? function : NULL,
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
    const gp_declaration made = {keep(object, fields[1]), keep(object, fields[2]), record->name};
    g_array_append_val(list, made);
}

// What an inline function's `{}` stands for, as "_Z5rangef$3".
static gboolean is_struct_literal(const gp_symbol *symbol) {
    g_autofree char *bare = gp_without_suffix(symbol->name);
    const char *dollar = strrchr(bare, '$');
    return symbol->weak && dollar &&
           g_ascii_string_to_unsigned(dollar + 1, 10, 0, G_MAXUINT, NULL, NULL);
}

static gboolean is_compilers_constant(const gp_symbol *symbol) {
    return (symbol->local && gp_is_compilers_name(symbol->name)) || is_struct_literal(symbol) ||
           g_str_has_prefix(symbol->name, "_ZT"); // a virtual table
}

static gboolean is_function_static(const gp_symbol *symbol) {
    return g_str_has_prefix(gp_skip_static_prefix(symbol->name), "_ZZ");
}

// The empty object that PLUGIN_SLOT declares.
static gboolean is_slot_object(const gp_object *object, const gp_symbol *symbol, const char *name) {
    if (symbol->size != 1 || is_function_static(symbol))
        return FALSE;
    g_autofree char *identifier = gp_last_identifier(name);
    GP_EACH(const gp_declaration, slot, object->slots) {
        if (g_str_equal(identifier, slot->name))
            return TRUE;
    }
    return FALSE;
}

// A cubin does not say what is const, so everything counts as state unless it is known not to be.
// A constant in a header is local or weak, so a variable that is neither counts wherever it stands.
static gboolean is_stateless(const gp_object *object, const gp_symbol *symbol, const char *name) {
    if (is_compilers_constant(symbol) || g_str_equal(name, "gpuplug_module") ||
        (strstr(symbol->name, "7gpuplug6detail") && strstr(symbol->name, "gpuplug_record")))
        return TRUE;
    return (symbol->local || symbol->weak) &&
           (gp_is_library_name(name) || is_slot_object(object, symbol, name));
}

static void read_variable(const gp_object *object, const gp_symbol *symbol) {
    g_autofree char *name = gp_demangle(symbol->name);
    if (is_stateless(object, symbol, name))
        return;
    gp_variable made = {
        .name = keep(object, name),
        .symbol = symbol->name,
        .shape.size = symbol->size,
        .initial = symbol->data,
        .pointers = symbol->relocations,
        .managed = symbol->managed,
        .nameable = !is_function_static(symbol) && !strpbrk(name, " ($") &&
                    !g_str_has_prefix(name, "__nv_") && !g_str_has_prefix(name, "_Z"),
    };
    // Statics in different blocks of one function demangle alike.
    for (unsigned twin = 2; gp_object_variable(object, made.name); twin++)
        made.name = keep_and_free(object, g_strdup_printf("%s#%u", name, twin));
    g_array_append_val(object->variables, made);
}

static void read_variable_type(const gp_object *object, const gp_symbol *record) {
    g_auto(GStrv) fields = record_fields(record, "variable\n", 2);
    const gp_symbol *target = fields ? pointed_at(object, record, 0) : NULL;
    GP_EACH(gp_variable, variable, object->variables) {
        if (target && variable->symbol == target->name) {
            variable->keep |= *fields[1] != '\0';
            variable->shape = read_shape(object, target->size, fields[2]);
        }
    }
}

static void read_kernel(const gp_object *object, const gp_symbol *symbol,
                        const char *const *expressions) {
    g_autofree char *demangled = gp_demangle(symbol->name);
    gp_kernel_name made = {
        .name = keep_and_free(object, gp_without_signature(demangled)),
        .symbol = symbol,
    };
    made.full = keep(object, strstr(demangled, made.name));
    g_array_append_val(object->kernels, made);

    // The user's own spelling of an instance may differ from the demangler's.
    g_autofree const char **lowered = gp_get_texts(object->entry, "lowered");
    g_autofree char *bare = gp_without_suffix(symbol->name);
    for (size_t i = 0; expressions && expressions[i] && lowered[i]; i++) {
        if (g_str_equal(lowered[i], bare)) {
            made.name = keep(object, expressions[i]);
            g_array_append_val(object->kernels, made);
        }
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const gp_export *)a)->name, ((const gp_export *)b)->name);
}

static gboolean describe(gp_object *object, const char *const *kernels, GError **error) {
    const gp_symbol *const first = object->cubin->symbols;
    const gp_symbol *const end = first + object->cubin->count;
    for (const gp_symbol *symbol = first; symbol < end; symbol++) {
        if (!read_parameters(object, symbol, error))
            return FALSE;
        read_declaration(object, symbol, "slot\n", object->slots);
        read_declaration(object, symbol, "interface\n", object->interfaces);
    }
    for (const gp_symbol *symbol = first; symbol < end; symbol++) {
        if (!read_export(object, symbol, error))
            return FALSE;
        if (is_variable(symbol))
            read_variable(object, symbol);
        else if (symbol->defined && symbol->kind == GP_SYMBOL_KERNEL)
            read_kernel(object, symbol, kernels);
        else if (symbol->defined && symbol->kind == GP_SYMBOL_SHARED)
            object->shared_bytes += symbol->size;
        object->frames += symbol->frame;
    }
    for (const gp_symbol *symbol = first; symbol < end; symbol++)
        read_variable_type(object, symbol);
    object->recursive = gp_resources_of(object->cubin, NULL, NULL, NULL).recursive;
    g_array_sort(object->exports, by_name);
    return TRUE;
}

gp_object *gp_object_new(GVariant *entry, const char *const *kernels, GError **error) {
    g_autoptr(GBytes) output = gp_get_bytes(entry, "output");
    gp_cubin *cubin = gp_cubin_read(output, error);
    if (!cubin)
        return NULL;
    g_autoptr(gp_object) object = g_atomic_rc_box_new0(gp_object);
    object->entry = g_variant_ref(entry);
    object->cubin = cubin;
    object->inputs = gp_get_inputs(entry);
    object->exports = g_array_new(FALSE, FALSE, sizeof(gp_export));
    object->variables = g_array_new(FALSE, FALSE, sizeof(gp_variable));
    object->kernels = g_array_new(FALSE, FALSE, sizeof(gp_kernel_name));
    object->slots = g_array_new(FALSE, FALSE, sizeof(gp_declaration));
    object->interfaces = g_array_new(FALSE, FALSE, sizeof(gp_declaration));
    object->parameters = g_ptr_array_new_with_free_func(free_parameters);
    object->strings = g_string_chunk_new(128);
    return describe(object, kernels, error) ? g_steal_pointer(&object) : NULL;
}

gp_object *gp_object_ref(gp_object *object) {
    return g_atomic_rc_box_acquire(object);
}

static void clear_object(void *data) {
    gp_object *object = data;
    g_array_unref(object->inputs);
    g_array_unref(object->exports);
    g_array_unref(object->variables);
    g_array_unref(object->kernels);
    g_array_unref(object->slots);
    g_array_unref(object->interfaces);
    g_ptr_array_unref(object->parameters);
    g_string_chunk_free(object->strings);
    gp_cubin_free(object->cubin);
    g_variant_unref(object->entry);
}

void gp_object_unref(gp_object *object) {
    g_atomic_rc_box_release_full(object, clear_object);
}

const gp_export *gp_object_export(const gp_object *object, const char *name) {
    GP_EACH(const gp_export, candidate, object->exports) {
        if (g_str_equal(candidate->name, name))
            return candidate;
    }
    return NULL;
}

const gp_variable *gp_object_variable(const gp_object *object, const char *name) {
    GP_EACH(const gp_variable, candidate, object->variables) {
        if (g_str_equal(candidate->name, name))
            return candidate;
    }
    return NULL;
}
