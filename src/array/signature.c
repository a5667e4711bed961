#include "array/signature.h"

#include "base/error.h"
#include "toolchain/names.h"

#include <string.h>

// The spellings of the arguments, and then of the result. Any of them may have parentheses of its
// own, so the list is found from its end.
static GPtrArray *split(const char *interface) {
    GPtrArray *types = gp_strings_new();
    const char *end = interface + strlen(interface) - 1;
    const char *at = end;
    for (int depth = 1; depth && at > interface;) {
        at--;
        depth += (strchr(")>}", *at) != NULL) - (strchr("(<{", *at) != NULL);
        if (end > at + 1 && (!depth || (depth == 1 && *at == ','))) {
            g_ptr_array_insert(types, 0, g_strstrip(g_strndup(at + 1, (size_t)(end - at - 1))));
            end = at;
        }
    }
    g_ptr_array_add(types, g_strndup(interface, (size_t)(at - interface)));
    return types;
}

static gboolean take_suffix(GString *text, const char *suffix) {
    const gboolean found = g_str_has_suffix(text->str, suffix);
    if (found)
        g_string_truncate(text, text->len - strlen(suffix));
    return found;
}

// Before a pointer, "const" qualifies what it points to.
static gboolean take_const(GString *text) {
    if (take_suffix(text, " const"))
        return TRUE;
    if (g_str_has_suffix(text->str, "*") || !g_str_has_prefix(text->str, "const "))
        return FALSE;
    g_string_erase(text, 0, (gssize)strlen("const "));
    return TRUE;
}

static gboolean read_argument(gp_array_argument *argument, const char *spelling, gboolean result,
                              char kind, const gp_types *types, GError **error) {
    if (g_str_equal(spelling, "void"))
        return TRUE;
    g_autoptr(GString) type = g_string_new(spelling);
    argument->reference = take_suffix(type, "&");
    if (argument->reference && (result || take_suffix(type, "&")))
        return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "is %s reference; use a value",
                       result ? "a" : "an rvalue");
    argument->constant = take_const(type);
    argument->element = gp_element_new(type->str, kind, types, error);
    if (!argument->element)
        return FALSE;
    if (result || (argument->reference && !argument->constant))
        argument->role = GP_ROLE_OUTPUT;
    else if (g_str_equal(argument->element->shown.type_name, "plugin_index"))
        argument->role = GP_ROLE_INDEX;
    else
        argument->role = GP_ROLE_INPUT;
    return TRUE;
}

static void list_argument(gp_array_signature *signature, gp_array_argument *argument) {
    if (argument->role == GP_ROLE_INPUT) {
        argument->position = (guint)signature->shown.input_count++;
        signature->inputs[argument->position] = &argument->element->shown;
    } else if (argument->role == GP_ROLE_OUTPUT) {
        argument->position = (guint)signature->shown.output_count++;
        signature->outputs[argument->position] = &argument->element->shown;
    }
}

static gboolean read_arguments(gp_array_signature *signature, const GPtrArray *spellings,
                               const char *kinds, const gp_types *types, GError **error) {
    for (guint i = 0; i < spellings->len; i++) {
        const gboolean result = i == signature->count;
        const char *kind = kinds && strlen(kinds) == spellings->len ? &kinds[i] : "";
        if (read_argument(&signature->arguments[i], spellings->pdata[i], result, *kind, types,
                          error))
            continue;
        g_autofree char *type = gp_interface_type(spellings->pdata[i]);
        if (result)
            g_prefix_error(error, "its result, %s, ", type);
        else
            g_prefix_error(error, "its argument %u, %s, ", i + 1, type);
        return FALSE;
    }
    list_argument(signature, &signature->arguments[signature->count]);
    for (guint i = 0; i < signature->count; i++)
        list_argument(signature, &signature->arguments[i]);
    return signature->shown.output_count ||
           gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                   "it has no output: neither a result, nor a reference that is not const");
}

gp_array_signature *gp_array_signature_new(const char *interface, const char *kinds,
                                           const gp_types *types, GError **error) {
    if (g_str_has_prefix(interface, "__global__") || !g_str_has_suffix(interface, ")")) {
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "it is not a device function");
        return NULL;
    }
    g_autoptr(GPtrArray) spellings = split(interface);
    if (spellings->len > GP_MOST_OPERANDS) {
        gp_fail(error, PLUGIN_ERROR_LIMIT, "it has %u arguments, and may have %d",
                spellings->len - 1, PLUGIN_MAX_ARRAYS);
        return NULL;
    }
    g_autoptr(gp_array_signature) signature = g_new0(gp_array_signature, 1);
    signature->shown.inputs = signature->inputs;
    signature->shown.outputs = signature->outputs;
    signature->interface = g_strdup(interface);
    signature->type_name = gp_interface_type(interface);
    signature->type = gp_interface_hash(interface);
    signature->count = spellings->len - 1;
    return read_arguments(signature, spellings, kinds, types, error) ? g_steal_pointer(&signature)
                                                                     : NULL;
}

void gp_array_signature_free(gp_array_signature *signature) {
    for (guint i = 0; i <= signature->count; i++)
        g_clear_pointer(&signature->arguments[i].element, gp_element_free);
    g_free(signature->interface);
    g_free(signature->type_name);
    g_free(signature);
}
