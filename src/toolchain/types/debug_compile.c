#include "toolchain/types/debug_compile.h"

#include "toolchain/ptx/module.h"
#include "toolchain/source/generate.h"
#include "toolchain/types/probes.h"

#include <string.h>

GVariant *gp_compile_for_debug_info(const gp_toolchain *toolchain, const gp_source *source,
                                    const gp_object *object, const char *body, GError **error) {
    g_autoptr(GPtrArray) options = gp_strings_new();
    gp_strings_add(options, "-arch=compute_%s", toolchain->architecture + strlen("sm_"));
    // A source must not see that it is compiled with -G, or it could lay its types out otherwise.
    const char *const fixed[] = {"-rdc=true", "-device-int128", "-G", "-U__CUDACC_DEBUG__", "-w"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        gp_strings_add(options, "%s", fixed[i]);
    gp_strings_add(options,
                   gp_get_number(object->entry, "lenient") ? "-default-device" : "-minimal");
    if (source->options->fast_math)
        gp_strings_add(options, "-use_fast_math");
    gp_source_add_arguments(source, options);

    g_autofree char *usual = gp_generate_prefix(source);
    g_autofree char *prefix = g_strconcat(GP_OUR_HEADERS GP_PROBES_HEADER, usual, NULL);
    g_autofree char *in_memory = g_strdup_printf("memory/%s.cu", source->name);
    g_autofree char *architecture = g_strconcat("-arch=", toolchain->architecture, NULL);
    g_autofree const char **blanks = gp_get_texts(object->entry, "blanks");
    GVariantDict job;
    g_variant_dict_init(&job, NULL);
    gp_put_text(&job, "job", "compile");
    gp_put_number(&job, "debug", TRUE);
    gp_put_text(&job, "path", source->path ? source->path : in_memory);
    gp_put_text(&job, "prefix", prefix);
    gp_put_text(&job, "source", body);
    gp_put_texts(&job, "options", gp_strings_vector(options));
    gp_put_texts(&job, "assemble", (const char *[]){architecture, NULL});
    gp_put_texts(&job, "kernels", source->dispatcher ? source->options->kernels : NULL);
    gp_put_texts(&job, "blanks", blanks);
    gp_put_number(&job, "depth_limit", toolchain->limits.include_depth);
    gp_put_number(&job, "size_limit", toolchain->limits.source_bytes);
    return gp_pool_run(toolchain->pool, &job, &toolchain->limits, gp_source_label(source), error);
}

// An address in a section may be that of a label in a function, so all of them become zeros.
static void write_section(GString *out, const gp_ptx_token *t, const gp_ptx_token *end) {
    const char *copied = t->start;
    for (; t + 1 < end; t++) {
        if ((!gp_ptx_is(t, ".b64") && !gp_ptx_is(t, ".b32")) || g_ascii_isdigit(*t[1].start))
            continue;
        g_string_append_len(out, copied, t[1].start - copied);
        g_string_append_c(out, '0');
        copied = t[1].start + strcspn(t[1].start, "\n}");
        while (t + 1 < end && t[1].start < copied)
            t++;
    }
    g_string_append_len(out, copied, MAX(end[-1].start + end[-1].length - copied, 0));
}

// The line table goes with the code, so `.file 1 "path"` becomes a variable that holds the path.
static void write_file(GString *out, const char *directive) {
    g_autofree char *line = g_strndup(directive, strcspn(directive, "\n"));
    const char *open = strchr(line, '"');
    const char *close = strrchr(line, '"');
    if (open == close)
        return;
    g_string_append_printf(out, ".global .b8 " GP_FILE_VARIABLE "%u[] = {",
                           (unsigned)g_ascii_strtoull(line + strlen(".file"), NULL, 10));
    for (const char *c = open + 1; c < close; c++)
        g_string_append_printf(out, "%u, ", (guint8)*c);
    g_string_append(out, "0};");
}

static void write_item(GString *out, const gp_ptx_token *first, const gp_ptx_token *end) {
    if (gp_ptx_is(first, ".section")) {
        if (first + 1 < end &&
            (gp_ptx_is(first + 1, ".debug_info") || gp_ptx_is(first + 1, ".debug_abbrev")))
            write_section(out, first, end);
        return;
    }
    if (g_str_has_prefix(first->start, ".file")) {
        write_file(out, first->start);
        return;
    }
    gboolean function = FALSE;
    const gp_ptx_token *t = first;
    for (; t + 1 < end && !(function && gp_ptx_is(t, "{")); t++)
        function |= gp_ptx_is(t, ".func") || gp_ptx_is(t, ".entry");
    g_string_append_len(out, first->start, t->start + t->length - first->start);
    if (t + 1 < end)
        g_string_append(out, "trap;}");
}

char *gp_ptx_without_code(const char *ptx) {
    gp_ptx_module m = gp_ptx_read(ptx);
    GString *out = g_string_new(NULL);
    GP_EACH(const gp_ptx_item, item, m.items) {
        write_item(out, item->tokens.first, item->tokens.end);
        g_string_append_c(out, '\n');
    }
    gp_ptx_clear(&m);
    return g_string_free(out, FALSE);
}
