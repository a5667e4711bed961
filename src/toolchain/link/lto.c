// LTO merges functions of the same name from different plugins, even inline ones, and LTO-IR cannot
// be renamed. So an inlined plugin is compiled inside a namespace of its own. That can change what
// it means, so it is only used if it gives the same PTX as the plain source, names aside. Any other
// plugin is compiled as it stands, and each link with it is searched for clashes.
#include "toolchain/link/lto.h"

#include "base/error.h"
#include "base/thread.h"
#include "toolchain/compile.h"
#include "toolchain/diagnostics.h"
#include "toolchain/foreign.h"
#include "toolchain/names.h"
#include "toolchain/nvidia_log.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/lexer.h"

#include <string.h>

typedef struct lto_build {
    const gp_toolchain *toolchain;
    const gp_source *source;
    const gp_object *object;
    const plugin_pair *pins;
} lto_build;

static GVariant *compile_unit(const lto_build *b, const char *unit, const char *wrapper,
                              gp_product product, GError **error) {
    const gp_run run = {b->toolchain,       b->source,          .unit = unit,
                        .product = product, .wrapper = wrapper, .whole = TRUE};
    g_autoptr(GVariant) reply = gp_compile_again(b->object, run, "its inlined form", error);
    if (!reply)
        return NULL;
    if (!gp_get_text(reply, "output")) {
        g_autofree char *said = gp_nvrtc_first_error(gp_get_text(reply, "log"));
        gp_fail(error, PLUGIN_ERROR_SOURCE, "%s does not compile to LTO-IR (%s)", b->source->name,
                said);
        return NULL;
    }
    return g_steal_pointer(&reply);
}

static GVariant *through_cache(lto_build *b, gp_cache_maker make, GError **error) {
    g_autoptr(GString) form = g_string_new("lto-ir");
    for (const plugin_pair *pin = b->pins; pin && pin->name; pin++)
        g_string_append_printf(form, "\n%s\n%s", pin->name, pin->value);
    const gp_digest key = gp_derived_key(b->toolchain, b->source, b->object, form->str);
    return gp_cache_get(b->toolchain->cache, &key, make, b, NULL, error);
}

static GVariant *make_dispatcher(void *data, GError **error) {
    const lto_build *b = data;
    g_autoptr(GBytes) code = NULL;
    if (!b->source->code) {
        g_autoptr(GString) unit = g_string_new(NULL);
        gp_regenerate_body(unit, b->source, b->object, TRUE);
        g_autoptr(GVariant) reply = compile_unit(b, unit->str, NULL, GP_PRODUCT_LTO_IR, error);
        if (!reply)
            return NULL;
        code = gp_get_bytes(reply, "output");
    } else if (!gp_foreign_has_lto(b->toolchain, b->source)) {
        const char *number = b->toolchain->architecture + strlen("sm_");
        gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                "%s holds no LTO-IR; add -gencode arch=compute_%s,code=[compute_%s,lto_%s] to "
                "nvcc's flags",
                b->source->path, number, number, number);
        return NULL;
    }
    GVariantDict entry;
    g_variant_dict_init(&entry, NULL);
    gp_put_bytes(&entry, "lto", code);
    return gp_message_end(&entry);
}

gboolean gp_dispatcher_lto(const gp_toolchain *toolchain, gp_part *part, GError **error) {
    lto_build b = {toolchain, part->source, part->object, NULL};
    g_autoptr(GVariant) entry = through_cache(&b, make_dispatcher, error);
    if (entry)
        part->lto = b.source->code ? g_bytes_ref(b.source->code) : gp_get_bytes(entry, "lto");
    return entry != NULL;
}

static gboolean is_users_header(const gp_object *object, const char *included) {
    g_autofree char *name = g_strndup(included + 1, strlen(included) - 2);
    g_autofree char *last = g_path_get_basename(name);
    GP_EACH(const gp_input, input, object->inputs) {
        if (*input->digest.text && g_str_equal(strrchr(input->path, '/') + 1, last))
            return TRUE;
    }
    return FALSE;
}

typedef struct survey {
    GString *includes; // the headers that must stay outside the namespace
    gboolean c_linkage, inlines;
} survey;

static void survey_text(survey *found, const gp_object *object, const char *text) {
    g_autoptr(GArray) tokens = gp_lex(text);
    GP_EACH(const gp_token, t, tokens) {
        g_autofree char *included = gp_included_by(t);
        if (included && !is_users_header(object, included))
            g_string_append_printf(found->includes, "#if __has_include(%s)\n#include %s\n#endif\n",
                                   included, included);
        const gboolean code = t->kind == GP_TOKEN_IDENTIFIER || t->kind == GP_TOKEN_DIRECTIVE;
        found->c_linkage |= g_strstr_len(t->start, t->length, "\"C\"") != NULL;
        found->inlines |=
            code && (g_strstr_len(t->start, t->length, "inline") || gp_token_is(t, "constexpr"));
    }
}

// A namespace does nothing for a name with C linkage, so macros rename those. The plugin's cubin
// has lost the functions that were inlined, so its source is searched for them.
static void rename_c_names(GString *unit, const char *text, const char *wrapper) {
    g_autoptr(GArray) tokens = gp_lex(text);
    int block = 0;
    int depth = 0;
    gboolean wanted = FALSE;
    for (guint i = 0; i + 1 < tokens->len; i++) {
        const gp_token *t = &g_array_index(tokens, gp_token, i);
        if (gp_token_is(t, "\"C\"")) {
            wanted = TRUE;
            block = gp_token_is(t + 1, "{") ? depth + 1 : block;
        } else if (t->kind == GP_TOKEN_MARK) {
            depth += !!strchr("{(", *t->start) - !!strchr("})", *t->start);
            block = depth < block ? 0 : block;
            wanted |= block && depth == block && strchr(";}", *t->start);
        } else if (wanted && t->kind == GP_TOKEN_IDENTIFIER && !g_str_has_prefix(t->start, "__") &&
                   strchr("([=;", *t[1].start)) {
            const gp_token *after = t + 1;
            while (after + 1 < &g_array_index(tokens, gp_token, tokens->len) &&
                   !strchr(";{=", *after->start))
                after++;
            // A prototype names something of the dispatcher's, or is followed by its definition.
            if (!gp_token_is(after, ";"))
                g_string_append_printf(unit, "#define %.*s %s_%.*s\n", (int)t->length, t->start,
                                       wrapper, (int)t->length, t->start);
            wanted = FALSE;
        }
    }
}

// An operation's pins are numbered, and no named slot can be.
static gboolean is_for_argument(const char *pin) {
    return g_str_has_prefix(pin, GP_PIN_START) && g_ascii_isdigit(pin[strlen(GP_PIN_START)]);
}

static void write_pins(GString *unit, const plugin_pair *pins) {
    for (const plugin_pair *pin = pins; pin->name; pin++)
        g_string_append_printf(unit,
                               "extern \"C\" __device__ void *%s() {\n"
                               "    return gpuplug_exported%s("
                               "gpuplug_detail::export_called<GPUPLUG_NAME(\"%s\")>{});\n}\n",
                               pin->name, is_for_argument(pin->name) ? "_by_address" : "",
                               pin->value);
}

// NULL if a name with C linkage that a macro declares could be missed, and merged without a trace.
static char *write_in_namespace(const lto_build *b, const char *wrapper) {
    g_autoptr(GString) unit = g_string_new(NULL);
    gp_source_write_defines(b->source, unit);
    g_autoptr(GString) renames = g_string_new(NULL);
    survey found = {unit, FALSE, FALSE};
    survey_text(&found, b->object, b->source->text);
    rename_c_names(renames, b->source->text, wrapper);
    GP_EACH(const gp_input, input, b->object->inputs) {
        g_autofree char *text = gp_read_text(input->path, b->toolchain->limits.source_bytes, NULL);
        survey_text(&found, b->object, text ? text : "");
        rename_c_names(renames, text ? text : "", wrapper);
    }
    if (found.c_linkage && found.inlines)
        return NULL;
    g_string_append_printf(unit, "%snamespace %s {\n", renames->str, wrapper);
    gp_regenerate_body(unit, b->source, b->object, TRUE);
    g_string_append(unit, "}\n");
    write_pins(unit, b->pins);
    return g_string_free(g_steal_pointer(&unit), FALSE);
}

static char *write_exposed(const lto_build *b) {
    GString *unit = g_string_new(NULL);
    gp_regenerate_body(unit, b->source, b->object, TRUE);
    write_pins(unit, b->pins);
    return g_string_free(unit, FALSE);
}

// One unit's cubin, which describes its symbols, and its LTO-IR.
typedef struct both_forms {
    const lto_build *build;
    const char *unit, *wrapper;
    GVariant *replies[2]; // by gp_product
    GError *errors[2];
} both_forms;

static void compile_form(guint product, void *data) {
    both_forms *forms = data;
    forms->replies[product] = compile_unit(forms->build, forms->unit, forms->wrapper,
                                           (gp_product)product, &forms->errors[product]);
}

static GVariant *compile_both(const lto_build *b, const char *unit, const char *wrapper,
                              gboolean exposed, GError **error) {
    both_forms forms = {b, unit, wrapper, {NULL}, {NULL}};
    gp_parallel(2, b->toolchain->limits.workers, compile_form, &forms);
    g_autoptr(GVariant) described = forms.replies[GP_PRODUCT_CUBIN];
    g_autoptr(GVariant) compiled = forms.replies[GP_PRODUCT_LTO_IR];
    g_autoptr(GError) first = forms.errors[0];
    g_autoptr(GError) second = forms.errors[1];
    if (first || second) {
        g_propagate_error(error, g_error_copy(first ? first : second));
        return NULL;
    }
    g_autoptr(GBytes) code = gp_get_bytes(compiled, "output");
    GVariantDict entry;
    g_variant_dict_init(&entry, described);
    g_variant_dict_remove(&entry, "inputs");
    g_variant_dict_remove(&entry, "includes");
    gp_put_bytes(&entry, "lto", code);
    gp_put_number(&entry, "exposed", exposed != FALSE);
    return gp_message_end(&entry);
}

static GVariant *make_plugin(void *data, GError **error) {
    const lto_build *b = data;
    g_autofree char *wrapper = g_strdup_printf(GP_WRAPPER_START "%.*s", GP_TAG_LENGTH,
                                               gp_toolchain_key(b->toolchain, b->source, "").text);
    g_autofree char *enclosed = write_in_namespace(b, wrapper);
    g_autoptr(GVariant) entry = enclosed ? compile_both(b, enclosed, wrapper, FALSE, NULL) : NULL;
    if (entry &&
        g_strcmp0(gp_get_text(entry, "shape"), gp_get_text(b->object->entry, "shape")) == 0)
        return g_steal_pointer(&entry);
    g_autofree char *exposed = write_exposed(b);
    return compile_both(b, exposed, wrapper, TRUE, error);
}

gboolean gp_plugin_lto(const gp_toolchain *toolchain, gp_part *part, const plugin_pair *pins,
                       GError **error) {
    lto_build b = {toolchain, part->source, part->object, pins};
    g_autoptr(GVariant) entry = through_cache(&b, make_plugin, error);
    part->wrapped = entry ? gp_object_new(entry, NULL, error) : NULL;
    if (!part->wrapped)
        return FALSE;
    part->lto = gp_get_bytes(entry, "lto");
    part->exposed = gp_get_number(entry, "exposed") != 0;
    return TRUE;
}

const char *gp_inlining_obstacle(const gp_source *source, const gp_export *export) {
    if (export->kernel)
        return "a kernel is launched, not inlined";
    if (source->dispatcher)
        return "its function is the dispatcher's own, and only plugins' are inlined";
    if (source->options->share && *source->options->share)
        return "its plugin shares variables with the dispatcher by the option 'share'";
    if (source->options->debug)
        return "its plugin is compiled for debugging";
    return gp_has_parts(source) ? "its plugin is not one file of source code" : NULL;
}

gboolean gp_fail_to_link(const GError *failure, GError **error) {
    g_autofree char *said = gp_rewrite_tool_log(failure->message);
    return gp_fail(error, gp_error_status(failure), "it cannot be linked:\n%s", said);
}
