#include "model/unit.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/thread.h"
#include "toolchain/names.h"
#include "toolchain/parts.h"
#include "toolchain/twin/build.h"
#include "toolchain/types/spellings.h"
#include "toolchain/types/survey.h"

#include <string.h>

static guint64 new_identity(void) {
    static _Atomic(guint64) latest;
    return ++latest;
}

// The order in which headers were read depends on whether some were precompiled.
static gp_digest hash_code(const gp_source *source, const gp_object *object) {
    g_autoptr(GPtrArray) headers = gp_strings_new();
    GP_EACH(const gp_input, input, object->inputs) {
        if (*input->digest.text)
            gp_strings_add(headers, "%s%s", input->digest.text, strrchr(input->path, '/'));
    }
    gp_strings_sort(headers);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gp_source_hash(source, GP_OPTION_CODE, checksum);
    for (guint i = 0; i < headers->len; i++) {
        if (!i || !g_str_equal(headers->pdata[i], headers->pdata[i - 1]))
            gp_checksum_add(checksum, headers->pdata[i]);
    }
    return gp_checksum_finish(checksum);
}

static gboolean has_interface_with_layout(const gp_object *object) {
    gboolean any = FALSE;
    GP_EACH(const gp_export, export, object->exports)
        any |= gp_spelling_has_layout(export->interface);
    GP_EACH(const gp_declaration, slot, object->slots)
        any |= gp_spelling_has_layout(slot->interface);
    GP_EACH(const gp_declaration, interface, object->interfaces)
        any |= gp_spelling_has_layout(interface->interface);
    return any;
}

// The host may write any variable that has a name. One without a known type matters if it is kept.
static gboolean has_variable_with_layout(const gp_source *source, const gp_object *object) {
    const char *const *kept = source->options->keep;
    GP_EACH(const gp_variable, variable, object->variables) {
        if (variable->shape.element
                ? gp_spelling_has_layout(variable->shape.element)
                : source->dispatcher || (kept && g_strv_contains(kept, variable->name)))
            return TRUE;
    }
    return FALSE;
}

// Any public function of a dispatcher counts, since a symbol does not tell the type of a result.
static gboolean shares_symbols(const gp_source *source, const gp_cubin *cubin) {
    GP_EACH_SYMBOL(s, cubin) {
        if (gp_is_imported(s) || (source->dispatcher && gp_is_offered(s)))
            return TRUE;
    }
    return FALSE;
}

// A pointer to a function, or to a vtable, holds only for as long as its type does.
static gboolean gives_out_code(const gp_object *object) {
    for (guint i = 0; object->rewritten && i < object->rewritten->addresses->len; i++) {
        const gp_symbol *s =
            &object->cubin->symbols[g_array_index(object->rewritten->addresses, guint, i)];
        if (s->kind == GP_SYMBOL_FUNCTION && !gp_is_slot_stand_in(s->name))
            return TRUE;
    }
    return FALSE;
}

// Reading types takes further compiles, so only a unit that shares or keeps one pays for it.
static gboolean needs_types(const gp_source *source, const gp_object *object) {
    return source->text && !source->ours &&
           (has_interface_with_layout(object) || has_variable_with_layout(source, object) ||
            shares_symbols(source, object->cubin) || gives_out_code(object));
}

// The same object, with a warning among the compiler's that its types could not be read.
static gp_object *with_warning(const gp_source *source, const gp_object *object,
                               const GError *failure, GError **error) {
    const char *others = object->warnings;
    g_autofree char *warnings = g_strdup_printf(
        "%s%s%s: warning: only the sizes of its types are checked, and not their members: %s",
        others, *others ? "\n" : "", gp_source_label(source), failure->message);
    GVariantDict fields;
    g_variant_dict_init(&fields, object->entry);
    gp_put_text(&fields, "warnings", warnings);
    g_autoptr(GVariant) entry = gp_message_end(&fields);
    return gp_object_new(entry, source->options->kernels, error);
}

// Starts again if a header is saved between the compile and the reading of its types.
static gp_object *compile_with_layouts(const gp_toolchain *toolchain, const gp_source *source,
                                       gp_types **types, gboolean *cached, GArray **inputs,
                                       GError **error) {
    enum { MOST_ATTEMPTS = 3 };
    for (int attempt = 1;; attempt++) {
        g_autoptr(gp_object) object = gp_compile_all(toolchain, source, cached, inputs, error);
        g_autoptr(GError) failure = NULL;
        if (object && needs_types(source, object))
            *types = gp_types_of(toolchain, source, object, &failure);
        if (!failure)
            return g_steal_pointer(&object);
        if (gp_error_status(failure) != PLUGIN_ERROR_CONFLICT || attempt == MOST_ATTEMPTS)
            return with_warning(source, object, failure, error);
        if (inputs)
            g_clear_pointer(inputs, g_array_unref);
    }
}

gp_unit *gp_unit_compile(const gp_toolchain *toolchain, gp_source *source, GArray **inputs,
                         GError **error) {
    const gint64 start = g_get_monotonic_time();
    gboolean cached = FALSE;
    gp_types *types = NULL;
    gp_object *object = compile_with_layouts(toolchain, source, &types, &cached, inputs, error);
    if (!object)
        return NULL;
    gp_mark_mutable_variables(source, object, types);
    g_autoptr(GChecksum) settings = g_checksum_new(G_CHECKSUM_SHA256);
    gp_source_hash(source, GP_OPTION_SETTING, settings);
    gp_unit *unit = g_atomic_rc_box_new(gp_unit);
    *unit = (gp_unit){
        .source = gp_source_ref(source),
        .object = object,
        .types = types,
        .hash = hash_code(source, object),
        .settings = gp_checksum_finish(settings),
        .identity = new_identity(),
        .compile_ms = gp_ms_since(start),
        .cached = cached,
    };
    return unit;
}

gp_unit *gp_unit_compile_ours(const gp_toolchain *toolchain, const char *name, const char *text,
                              GError **error) {
    g_autoptr(gp_change) change =
        gp_change_new_load(GP_CHANGE_DISPATCHER, NULL, name, text, NULL, error);
    // Limits on users' code do not apply to the library's own kernels.
    gp_toolchain unlimited = *toolchain;
    gp_limits_read(&unlimited.limits, NULL, NULL);
    g_autoptr(gp_source) source = gp_source_new(change, NULL, &unlimited.limits, error);
    source->ours = TRUE;
    return gp_unit_compile(&unlimited, source, NULL, error);
}

gp_digest gp_unit_code_hash(const gp_unit *unit) {
    return hash_code(unit->source, unit->object);
}

gp_unit *gp_unit_copy(const gp_unit *unit) {
    gp_unit *copy = g_atomic_rc_box_dup(sizeof *unit, (gp_unit *)unit);
    gp_source_ref(copy->source);
    gp_object_ref(copy->object);
    if (copy->archive)
        gp_archive_ref(copy->archive);
    if (copy->copies)
        g_atomic_rc_box_acquire(copy->copies);
    if (copy->types)
        gp_types_ref(copy->types);
    if (copy->twin_code)
        g_bytes_ref(copy->twin_code);
    if (copy->twin)
        gp_twin_ref(copy->twin);
    return copy;
}

void gp_unit_reset_state(gp_unit *copy) {
    copy->identity = new_identity();
    g_clear_pointer(&copy->twin, gp_twin_unref);
}

void gp_unit_set_code(gp_unit *copy, gp_source *source, gp_object *object) {
    g_autoptr(gp_source) old_source = copy->source;
    g_autoptr(gp_object) old_object = copy->object;
    copy->source = gp_source_ref(source);
    copy->object = gp_object_ref(object);
}

gboolean gp_unit_recompile(gp_unit *copy, const gp_toolchain *toolchain,
                           const plugin_load_options *options, GError **error) {
    g_autoptr(gp_source) source = gp_source_with_options(copy->source, options);
    const char *what = "another form of it";
    if (!gp_same_headers(toolchain, source, copy->object, what, error))
        return FALSE;
    g_autoptr(gp_object) object = gp_compile_all(toolchain, source, NULL, NULL, error);
    if (!object || !gp_same_headers(toolchain, source, copy->object, what, error))
        return FALSE;
    gp_mark_mutable_variables(source, object, copy->types);
    gp_unit_set_code(copy, source, object);
    return TRUE;
}

gboolean gp_unit_add_kernels(gp_unit *copy, const gp_toolchain *toolchain, const char *const *names,
                             GError **error) {
    plugin_load_options options = *copy->source->options;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (const char *const *had = options.kernels; had && *had; had++)
        g_ptr_array_add(kernels, (char *)*had);
    const guint before = kernels->len;
    for (; *names; names++) {
        if (!g_strv_contains(gp_strings_vector(kernels), *names))
            g_ptr_array_add(kernels, (char *)*names);
    }
    options.kernels = gp_strings_vector(kernels);
    return kernels->len == before || gp_unit_recompile(copy, toolchain, &options, error);
}

gboolean gp_unit_open_twin(gp_unit *copy, const gp_toolchain *toolchain, const gp_host_calls *calls,
                           GError **error) {
    if (!copy->twin_code)
        copy->twin_code = gp_build_twin(toolchain, copy->source, copy->object, error);
    if (!copy->twin_code)
        return FALSE;
    GP_RESERVE_STANDARD_DESCRIPTORS();
    copy->twin = gp_twin_open(copy->twin_code, copy->object, calls, error);
    if (!copy->twin)
        gp_error_locate(error, GP_IN_FILE(gp_source_label(copy->source)));
    return copy->twin != NULL;
}

gp_unit *gp_unit_ref(gp_unit *unit) {
    return g_atomic_rc_box_acquire(unit);
}

static void remove_copies(void *directory) {
    gp_remove_tree(directory);
}

static void clear_unit(void *data) {
    gp_unit *unit = data;
    g_clear_pointer(&unit->archive, gp_archive_unref);
    if (unit->copies)
        g_atomic_rc_box_release_full(unit->copies, remove_copies);
    g_clear_pointer(&unit->twin, gp_twin_unref);
    g_bytes_unref(unit->twin_code);
    g_clear_pointer(&unit->types, gp_types_unref);
    gp_object_unref(unit->object);
    gp_source_unref(unit->source);
}

void gp_unit_unref(gp_unit *unit) {
    g_atomic_rc_box_release_full(unit, clear_unit);
}
