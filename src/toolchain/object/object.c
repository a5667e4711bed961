#include "toolchain/object/object.h"

#include "process/wire.h"
#include "toolchain/names.h"
#include "toolchain/object/records.h"
#include "toolchain/object/resources.h"
#include "toolchain/ptx/rewrite.h"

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

static void free_parameters(void *data) {
    gp_parameters *parameters = data;
    g_array_unref(parameters->fields);
    g_bytes_unref(parameters->defaults);
    g_free(parameters);
}

// What an inline function's `{}` stands for, as "_Z5rangef$3".
static gboolean is_struct_literal(const gp_symbol *symbol) {
    g_autofree char *bare = gp_without_suffix(symbol->name);
    const char *dollar = strrchr(bare, '$');
    return symbol->weak && dollar &&
           g_ascii_string_to_unsigned(dollar + 1, 10, 0, G_MAXUINT, NULL, NULL);
}

gboolean gp_is_literal(const gp_symbol *symbol) {
    return (symbol->local && gp_is_compilers_name(symbol->name)) || is_struct_literal(symbol);
}

// "_ZTC" is the vtable that a base uses while a class with virtual bases is being constructed.
gboolean gp_is_vtable(const gp_symbol *symbol) {
    const char *name = gp_skip_static_prefix(symbol->name);
    return g_str_has_prefix(name, "_ZTV") || g_str_has_prefix(name, "_ZTC");
}

static gboolean is_compilers_constant(const gp_symbol *symbol) {
    return gp_is_literal(symbol) || g_str_has_prefix(gp_skip_static_prefix(symbol->name), "_ZT");
}

static gboolean is_ours(const gp_object *object, const gp_symbol *symbol) {
    const gp_rewritten *rewritten = object->rewritten;
    return g_str_equal(symbol->name, "gpuplug_module") ||
           g_str_equal(symbol->name, "gpuplug_functions") ||
           (strstr(symbol->name, "7gpuplug6detail") && strstr(symbol->name, "gpuplug_record")) ||
           (rewritten && (g_str_equal(symbol->name, rewritten->words_symbol) ||
                          g_str_equal(symbol->name, rewritten->addresses_symbol)));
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
    return (symbol->local || symbol->weak) &&
           (gp_is_library_name(name) || is_slot_object(object, symbol, name));
}

static void read_variable(const gp_object *object, const gp_symbol *symbol) {
    if (is_ours(object, symbol) || is_compilers_constant(symbol))
        return;
    g_autofree char *name = gp_demangle(symbol->name);
    if (is_stateless(object, symbol, name))
        return;
    gp_variable made = {
        .name = keep(object, name),
        .symbol = symbol->name,
        .definition = symbol,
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

static gboolean describe(gp_object *object, const char *const *kernels, GError **error) {
    if (!gp_read_records(object, error))
        return FALSE;
    GP_EACH_SYMBOL(symbol, object->cubin) {
        if (is_variable(symbol))
            read_variable(object, symbol);
        else if (symbol->defined && symbol->kind == GP_SYMBOL_KERNEL)
            read_kernel(object, symbol, kernels);
        else if (symbol->defined && symbol->kind == GP_SYMBOL_SHARED)
            object->shared_bytes += symbol->size;
        object->looks_up_functions |=
            object->rewritten && g_str_equal(symbol->name, "gpuplug_functions");
        object->frames += symbol->frame;
    }
    gp_read_variable_records(object);
    object->recursive = gp_resources_of(object->cubin, NULL, NULL, NULL).recursive;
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
    object->warnings = gp_get_text(entry, "warnings");
    object->why_plain = gp_get_text(entry, "plain");
    object->compiler = (guint)gp_get_number(entry, "compiler");
    object->compiler_reason = gp_get_text(entry, "reason");
    object->as_given = gp_get_number(entry, "as_given") != 0;
    object->exports = g_array_new(FALSE, FALSE, sizeof(gp_export));
    object->variables = g_array_new(FALSE, FALSE, sizeof(gp_variable));
    object->kernels = g_array_new(FALSE, FALSE, sizeof(gp_kernel_name));
    object->slots = g_array_new(FALSE, FALSE, sizeof(gp_declaration));
    object->interfaces = g_array_new(FALSE, FALSE, sizeof(gp_declaration));
    object->parameters = g_ptr_array_new_with_free_func(free_parameters);
    object->strings = g_string_chunk_new(128);
    g_autoptr(GVariant) description =
        gp_get_variant(entry, "rewritten", G_VARIANT_TYPE(GP_REWRITE_TYPE));
    if (description) {
        object->rewritten = gp_rewritten_apply(description, cubin, error);
        if (!object->rewritten)
            return NULL;
    }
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
    g_clear_pointer(&object->rewritten, gp_rewritten_free);
    g_variant_unref(object->entry);
}

void gp_object_unref(gp_object *object) {
    g_atomic_rc_box_release_full(object, clear_object);
}

const gp_variable *gp_object_variable(const gp_object *object, const char *name) {
    GP_EACH(const gp_variable, candidate, object->variables) {
        if (g_str_equal(candidate->name, name))
            return candidate;
    }
    return NULL;
}

gp_location gp_locate_symbol(const gp_source *source, const gp_object *object, const char *symbol) {
    g_autofree const char **uses = gp_get_texts(object->entry, "uses");
    for (const char **use = uses; use[0] && use[1] && use[2]; use += 3) {
        if (g_str_equal(use[0], symbol))
            return (gp_location){use[1], (unsigned)g_ascii_strtoull(use[2], NULL, 10), 0};
    }
    g_autofree char *name = gp_demangle(symbol);
    return gp_source_locate(source, name);
}

gboolean gp_object_imports_variable(const gp_object *object, const char *name) {
    const gp_cubin *cubin = object->cubin;
    GP_EACH_SYMBOL(s, cubin) {
        if (s->defined || (s->kind != GP_SYMBOL_GLOBAL && s->kind != GP_SYMBOL_CONSTANT))
            continue;
        g_autofree char *found = gp_demangle(s->name);
        if (g_str_equal(found, name))
            return TRUE;
    }
    return FALSE;
}
