#include "toolchain/compile.h"

#include "base/error.h"
#include "toolchain/diagnostics.h"
#include "toolchain/foreign.h"
#include "toolchain/nvidia_log.h"
#include "toolchain/nvrtc.h"
#include "toolchain/object/arithmetic.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/host_code.h"
#include "toolchain/source/lexer.h"

#include <string.h>

enum { HOST_CODE_ROUNDS = 6 };

// The state of compiling one source. The fields after `key` are what later attempts change.
typedef struct build {
    const gp_toolchain *toolchain;
    const gp_source *source;
    gp_digest key;
    char *text;
    gboolean by_default, lenient;
    gboolean by_name;  // the records of variables hold no addresses
    GPtrArray *blanks; // in headers
    GString *probes;
    GArray *warnings; // of plugin_diagnostic
    GArray *inputs;
} build;

static void clear_build(build *b) {
    g_free(b->text);
    g_ptr_array_unref(b->blanks);
    g_string_free(b->probes, TRUE);
    g_array_unref(b->warnings);
    g_clear_pointer(&b->inputs, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(build, clear_build)

static void write_body(GString *unit, const gp_source *source, const char *text,
                       gboolean by_default, gboolean by_name, const char *probes) {
    if (by_name)
        g_string_append(unit, "\n#undef GPUPLUG_CONSTANT_ADDRESS\n"
                              "#define GPUPLUG_CONSTANT_ADDRESS(...) nullptr\n");
    plugin_pair *exports = gp_exports_of(source, by_default);
    gp_generate_body(unit, source, text, exports);
    g_string_append(unit, probes);
    gp_pairs_free(exports);
}

void gp_regenerate_body(GString *unit, const gp_source *source, const gp_object *object,
                        gboolean typed) {
    const char *text = gp_get_text(object->entry, "text");
    write_body(unit, source, text ? text : source->text,
               gp_get_number(object->entry, "by_default") != 0,
               gp_get_number(object->entry, "by_name") != 0,
               typed ? gp_get_text(object->entry, "probes") : "");
}

gp_digest gp_derived_key(const gp_toolchain *toolchain, const gp_source *source,
                         const gp_object *object, const char *form) {
    g_autoptr(GString) whole = g_string_new(form);
    GP_EACH(const gp_input, input, object->inputs) {
        if (*input->digest.text)
            g_string_append_printf(whole, "\n%s\n%s", input->path, input->digest.text);
    }
    return gp_toolchain_key(toolchain, source, whole->str);
}

gboolean gp_same_headers(const gp_toolchain *toolchain, const gp_source *source,
                         const gp_object *object, const char *what, GError **error) {
    const char *changed = gp_inputs_changed(object->inputs, toolchain->limits.source_bytes);
    return !changed ||
           gp_fail_at(error, PLUGIN_ERROR_CONFLICT, GP_IN_FILE(gp_source_label(source)),
                      "cannot build %s, since %s has changed since it was loaded; load it "
                      "again first",
                      what, changed);
}

// Compiles the source as `b` now has it. NULL for a failure that no other attempt can avoid.
static GVariant *attempt(build *b, GError **error) {
    g_autofree char *prefix = gp_generate_prefix(b->source);
    g_autoptr(GString) unit = g_string_new(NULL);
    write_body(unit, b->source, b->text, b->by_default, b->by_name, b->probes->str);
    const gp_nvrtc_run run = {b->source,
                              prefix,
                              unit->str,
                              b->key.text,
                              .lenient = b->lenient,
                              .blanks = gp_strings_vector(b->blanks)};
    g_autoptr(GVariant) reply = gp_nvrtc(b->toolchain, &run, error);
    if (!reply)
        return NULL;
    g_clear_pointer(&b->inputs, g_array_unref);
    b->inputs = gp_get_inputs(reply);
    if (gp_get_error(reply, "refusal", error)) {
        gp_error_note(error, GP_IN_FILE(gp_source_label(b->source)), "while compiling this");
        return NULL;
    }
    // PLUGIN_KEEP gets this error for the address of a __managed__ variable.
    if (!b->by_name && !b->probes->len && !gp_get_text(reply, "output") &&
        gp_nvrtc_is_about(gp_get_text(reply, "log"), GP_NVRTC_NOT_CONSTANT)) {
        b->by_name = TRUE;
        return attempt(b, error);
    }
    return g_steal_pointer(&reply);
}

static gboolean succeeded(GVariant *reply) {
    return gp_get_text(reply, "output") != NULL;
}

static GArray *read_log(const build *b, GVariant *reply, gboolean warnings, GPtrArray *places) {
    plugin_pair *exports = gp_exports_of(b->source, b->by_default);
    GArray *messages =
        gp_read_compile_log(gp_get_text(reply, "log"), b->source, exports, warnings, places);
    gp_pairs_free(exports);
    return messages;
}

// Leaves out the host code that NVRTC objects to, then the host code that needed it, and so on. If
// that does not help, the errors are those of the file as it was written.
static GVariant *attempt_without_host_code(build *b, GVariant *failed, GError **error) {
    g_autoptr(GArray) first_errors = NULL;
    g_autoptr(GVariant) reply = g_variant_ref(failed);
    g_autoptr(GArray) blanked = g_array_new(FALSE, FALSE, sizeof(guint));
    for (int round = 0; round < HOST_CODE_ROUNDS && !succeeded(reply); round++) {
        g_autoptr(GPtrArray) places = gp_strings_new();
        g_autoptr(GArray) errors = read_log(b, reply, FALSE, places);
        if (!first_errors)
            first_errors = g_steal_pointer(&errors);
        const guint before = blanked->len + b->blanks->len;
        gp_blank_host_code(b->text, gp_source_label(b->source), gp_strings_vector(places), blanked);
        for (guint i = 0; i < places->len; i++) {
            const char *place = places->pdata[i];
            if (!g_str_equal(strchr(place, ' ') + 1, gp_source_label(b->source)) &&
                !g_strv_contains(gp_strings_vector(b->blanks), place))
                gp_strings_add(b->blanks, "%s", place);
        }
        if (blanked->len + b->blanks->len == before)
            break;
        g_clear_pointer(&reply, g_variant_unref);
        reply = attempt(b, error);
        if (!reply)
            return NULL;
    }
    if (!succeeded(reply)) {
        gp_fail_with(error, PLUGIN_ERROR_SOURCE, first_errors);
        return NULL;
    }
    GP_EACH(const guint, line, blanked)
        gp_diagnostics_add(b->warnings, PLUGIN_SEVERITY_WARNING,
                           &(gp_location){gp_source_label(b->source), *line, 0},
                           "this host code does not compile for the device, and is left out");
    return g_steal_pointer(&reply);
}

// Most sources compile in NVRTC's minimal mode, which is a quarter faster.
static GVariant *attempt_each_way(build *b, GError **error) {
    g_autoptr(GVariant) minimal = b->lenient ? NULL : attempt(b, error);
    if (!b->lenient && (!minimal || succeeded(minimal)))
        return g_steal_pointer(&minimal);
    b->lenient = TRUE;
    g_autoptr(GVariant) lenient = attempt(b, error);
    if (!lenient || succeeded(lenient))
        return g_steal_pointer(&lenient);
    return attempt_without_host_code(b, lenient, error);
}

static gp_object *describe(const gp_source *source, GVariant *entry, GError **error) {
    gp_object *object = gp_object_new(entry, source->options->kernels, error);
    if (!object)
        gp_error_locate(error, GP_IN_FILE(gp_source_label(source)));
    return object;
}

static gp_object *compile_with_exports(build *b, GError **error) {
    g_autoptr(GArray) tokens = gp_lex(b->text);
    g_autofree char *function = gp_default_function(b->source);
    b->by_default = !b->source->dispatcher && gp_line_of(tokens, function) &&
                    !gp_line_of(tokens, "PLUGIN_EXPORT") && !gp_line_of(tokens, "PLUGIN_EXPORT_AS");
    for (;;) {
        g_autoptr(GVariant) reply = attempt_each_way(b, error);
        g_autoptr(gp_object) object = reply ? describe(b->source, reply, error) : NULL;
        if (!object || object->exports->len || b->source->dispatcher || b->by_default)
            return g_steal_pointer(&object);
        b->by_default = TRUE; // the function may be in a header; if not, this gives the error
    }
}

static void add_type_record(GPtrArray *probes, const gp_variable *variable) {
    const char *name = variable->name;
    gp_strings_add(probes,
                   "GPUPLUG_RECORD(about_variable<false, GPUPLUG_NAME(\"::%s\"), "
                   "GPUPLUG_TYPE_OF(%s), %s%s>);\n",
                   name, name, variable->managed ? "" : "&", variable->managed ? "nullptr" : name);
}

// A cubin does not tell an int from a float, so a source with variables is compiled once more with
// a declaration of each one's type. A private member, say, fails that, and goes untyped.
static GVariant *compile_with_types(build *b, const gp_object *object) {
    g_autoptr(GPtrArray) probes = gp_strings_new();
    GP_EACH(const gp_variable, variable, object->variables) {
        if (variable->nameable && !variable->shape.element)
            add_type_record(probes, variable);
    }
    for (int round = 0; probes->len && round < 2; round++) {
        g_autofree char *joined = g_strjoinv("", (char **)gp_strings_vector(probes));
        g_string_assign(b->probes, joined);
        g_autoptr(GVariant) reply = attempt(b, NULL);
        if (reply && succeeded(reply))
            return g_steal_pointer(&reply);
        for (guint line = probes->len; reply && line > 0; line--) {
            if (gp_nvrtc_has_error_at(gp_get_text(reply, "log"), GP_GENERATED_FILE, line))
                g_ptr_array_remove_index(probes, line - 1);
        }
    }
    g_string_truncate(b->probes, 0);
    return g_variant_ref(object->entry);
}

static GVariant *make_entry(void *data, GError **error) {
    build *b = data;
    if (b->source->code)
        return gp_read_foreign(b->toolchain, b->source, error);
    g_autoptr(gp_object) untyped = compile_with_exports(b, error);
    if (!untyped)
        return NULL;
    g_autoptr(GVariant) reply = compile_with_types(b, untyped);
    g_autoptr(GArray) logged = read_log(b, untyped->entry, TRUE, NULL);
    GP_EACH(const plugin_diagnostic, warning, logged)
        gp_diagnostics_append(b->warnings, warning);
    g_autofree char *warnings = gp_diagnostics_render(b->warnings);
    GVariantDict entry;
    g_variant_dict_init(&entry, reply);
    g_variant_dict_remove(&entry, "log");
    gp_put_text(&entry, "warnings", g_strchomp(warnings));
    gp_put_text(&entry, "text", g_str_equal(b->text, b->source->text) ? NULL : b->text);
    gp_put_texts(&entry, "blanks", gp_strings_vector(b->blanks));
    gp_put_text(&entry, "probes", b->probes->str);
    gp_put_number(&entry, "by_default", b->by_default != FALSE);
    gp_put_number(&entry, "by_name", b->by_name != FALSE);
    gp_put_number(&entry, "lenient", b->lenient != FALSE);
    return gp_message_end(&entry);
}

gp_object *gp_compile(const gp_toolchain *toolchain, const gp_source *source, gboolean *cached,
                      GArray **inputs, GError **error) {
    // Code that is LTO-IR alone becomes a cubin by a link, which takes these options.
    g_autofree char *form = g_strdup_printf("cubin %u", gp_arithmetic_of(source));
    g_auto(build) b = {
        .toolchain = toolchain,
        .source = source,
        .key = gp_toolchain_key(toolchain, source, form),
        .text = g_strdup(source->text),
        .blanks = gp_strings_new(),
        .probes = g_string_new(NULL),
        .warnings = gp_diagnostics_new(),
    };
    g_autoptr(GVariant) entry =
        gp_cache_get(toolchain->cache, &b.key, make_entry, &b, cached, error);
    gp_object *object = entry ? describe(source, entry, error) : NULL;
    if (inputs)
        *inputs = object ? g_array_ref(object->inputs) : g_steal_pointer(&b.inputs);
    return object;
}
