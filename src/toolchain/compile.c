#include "toolchain/compile.h"

#include "base/error.h"
#include "toolchain/compiler/choose.h"
#include "toolchain/diagnostics.h"
#include "toolchain/foreign.h"
#include "toolchain/nvidia_log.h"
#include "toolchain/object/arithmetic.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/lexer.h"

// The state of compiling one source. The fields after `key` are what later attempts change.
typedef struct build {
    const gp_toolchain *toolchain;
    const gp_source *source;
    gp_digest key;
    gboolean by_default;
    GString *probes;
    gp_choice choice;
} build;

static void clear_build(build *b) {
    g_string_free(b->probes, TRUE);
    gp_choice_clear(&b->choice);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(build, clear_build)

static void write_body(GString *unit, const gp_source *source, gboolean by_default,
                       const char *probes) {
    plugin_pair *exports = gp_exports_of(source, by_default);
    gp_generate_body(unit, source, exports);
    g_string_append(unit, probes);
    gp_pairs_free(exports);
}

const char *gp_compiler_of(const gp_object *object) {
    return !object->compiler_reason ? NULL : gp_is_nvcc(object->compiler) ? "nvcc" : "nvrtc";
}

const char *gp_ptx_of(const gp_object *object) {
    return gp_get_text(object->entry, "ptx");
}

void gp_regenerate_body(GString *unit, const gp_source *source, const gp_object *object,
                        gboolean typed) {
    write_body(unit, source, gp_get_number(object->entry, "by_default") != 0,
               typed ? gp_get_text(object->entry, "probes") : "");
}

GVariant *gp_compile_again(const gp_object *object, gp_run run, const char *what, GError **error) {
    g_auto(gp_recipe) recipe = gp_recipe_load(object->entry);
    run.recipe = &recipe;
    g_autoptr(GVariant) reply = gp_run_compiler(&run, error);
    if (!reply || !gp_same_headers(run.toolchain, run.source, object, what, error))
        return NULL;
    const char *unusable = gp_get_text(reply, "unusable");
    if (unusable)
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "nvcc cannot run: %.500s", unusable);
    return unusable ? NULL : g_steal_pointer(&reply);
}

gp_digest gp_derived_key(const gp_toolchain *toolchain, const gp_source *source,
                         const gp_object *object, const char *form) {
    g_autoptr(GString) whole = g_string_new(form);
    GP_EACH(const gp_input, input, object->inputs) {
        if (*input->digest.text)
            g_string_append_printf(whole, "\n%s\n%s", input->path, input->digest.text);
    }
    if (gp_get_text(object->entry, "system_stamp"))
        g_string_append(whole, gp_get_text(object->entry, "system_stamp"));
    g_string_append_printf(whole, "\n%u", object->compiler);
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

static gboolean succeeded(GVariant *reply) {
    return gp_get_text(reply, "output") != NULL;
}

// The errors of the compiler that was chosen, or else its warnings.
static GArray *read_log(const build *b, gboolean warnings) {
    plugin_pair *exports = gp_exports_of(b->source, b->by_default);
    g_autofree const char **toolkit =
        gp_get_texts(gp_pool_toolkit(b->toolchain->pool), "header_roots");
    g_autofree const char **includes = gp_get_texts(b->choice.reply, "includes");
    const gp_log_context context = {b->source, exports, toolkit,
                                    gp_is_nvcc(b->choice.recipe.compiler) ? includes : NULL};
    GArray *messages = gp_read_compile_log(gp_get_text(b->choice.reply, "log"), &context, warnings);
    gp_pairs_free(exports);
    if (b->choice.warning)
        gp_diagnostics_add(messages, warnings ? PLUGIN_SEVERITY_WARNING : PLUGIN_SEVERITY_NOTE,
                           GP_IN_FILE(gp_source_label(b->source)), "%s", b->choice.warning);
    return messages;
}

// Leaves the reply in `b`'s choice.
static gboolean compile_body(build *b, GError **error) {
    g_autoptr(GString) unit = g_string_new(NULL);
    write_body(unit, b->source, b->by_default, "");
    gp_choice_clear(&b->choice);
    const gp_run run = {b->toolchain, b->source, .unit = unit->str, .tag = b->key.text};
    if (!gp_choose_and_compile(run, &b->choice, error))
        return FALSE;
    g_autoptr(GArray) errors = succeeded(b->choice.reply) ? NULL : read_log(b, FALSE);
    return !errors || gp_fail_with(error, PLUGIN_ERROR_SOURCE, errors);
}

static gp_object *describe(const gp_source *source, GVariant *entry, GError **error) {
    gp_object *object = gp_object_new(entry, source->options->kernels, error);
    if (!object)
        gp_error_locate(error, GP_IN_FILE(gp_source_label(source)));
    return object;
}

static gp_object *compile_with_exports(build *b, GError **error) {
    g_autoptr(GArray) tokens = gp_lex(b->source->text);
    g_autofree char *function = gp_default_function(b->source);
    const gboolean must_export = !b->source->dispatcher && !b->source->partial;
    b->by_default = must_export && gp_line_of(tokens, function) &&
                    !gp_line_of(tokens, "PLUGIN_EXPORT") && !gp_line_of(tokens, "PLUGIN_EXPORT_AS");
    for (;;) {
        g_autoptr(gp_object) object =
            compile_body(b, error) ? describe(b->source, b->choice.reply, error) : NULL;
        if (!object || object->exports->len || !must_export || b->by_default)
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
        g_autoptr(GString) unit = g_string_new(NULL);
        write_body(unit, b->source, b->by_default, joined);
        const gp_run run = {b->toolchain, b->source, &b->choice.recipe, unit->str,
                            .tag = b->key.text};
        g_autoptr(GVariant) reply = gp_run_compiler(&run, NULL);
        if (reply && gp_inputs_changed(b->choice.inputs, b->toolchain->limits.source_bytes))
            break; // the choice of compiler was made for other headers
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
    g_autoptr(GArray) logged = read_log(b, TRUE);
    g_autofree char *warnings = gp_diagnostics_render(logged);
    GVariantDict entry;
    g_variant_dict_init(&entry, reply);
    g_variant_dict_remove(&entry, "log");
    gp_put_text(&entry, "warnings", g_strchomp(warnings));
    g_variant_dict_remove(&entry, "includes");
    gp_put_text(&entry, "probes", b->probes->str);
    gp_put_number(&entry, "by_default", b->by_default != FALSE);
    gp_recipe_store(&b->choice.recipe, &entry);
    gp_put_text(&entry, "reason", b->choice.reason);
    if (b->choice.transient)
        gp_put_number(&entry, "transient", TRUE);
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
        .probes = g_string_new(NULL),
    };
    g_autoptr(GVariant) entry =
        gp_cache_get(toolchain->cache, &b.key, make_entry, &b, cached, error);
    gp_object *object = entry ? describe(source, entry, error) : NULL;
    if (inputs)
        *inputs = object ? g_array_ref(object->inputs) : g_steal_pointer(&b.choice.inputs);
    return object;
}
