#include "base/error.h"
#include "toolchain/compiler/jobs.h"
#include "toolchain/compiler/qualifiers.h"
#include "toolchain/names.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/includes.h"
#include "toolchain/source/lexer.h"

#include <string.h>

// The unit does not lie where the source does, so an include of a file beside that gets its path.
// -iquote would offer those files to every other header too.
static void append_with_paths(GString *out, const char *unit, const char *directory) {
    g_autoptr(GArray) tokens = gp_lex(directory ? unit : "");
    const char *copied = unit;
    GP_EACH(const gp_token, t, tokens) {
        g_autofree char *included = gp_included_by(t);
        if (!included || *included != '"' || included[1] == '/')
            continue;
        g_autofree char *path =
            g_strdup_printf("%s/%.*s", directory, (int)strlen(included) - 2, included + 1);
        if (!g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        g_string_append_len(out, copied, t->start - copied);
        gp_generate_include(out, path);
        copied = strstr(t->start, included) + strlen(included);
    }
    g_string_append(out, copied);
}

static char *write_unit(const gp_compile_job *job, const char *directory) {
    const gp_source *source = job->run->source;
    GString *unit = g_string_new(job->headers);
    append_with_paths(unit, job->run->unit, directory);
    const char *const *kernels = source->dispatcher ? source->options->kernels : NULL;
    for (guint i = 0; kernels && kernels[i]; i++)
        g_string_append_printf(unit, "\n__device__ auto " GP_KERNEL_VARIABLE "%u = %s%s;\n", i,
                               *kernels[i] == '&' ? "" : "&", kernels[i]);
    return g_string_free(unit, FALSE);
}

// `step` is the field that asks for a part of nvcc's work, or NULL.
static GVariant *submit(const gp_compile_job *job, const char *unit, const char *step,
                        GError **error) {
    const gp_toolchain *toolchain = job->run->toolchain;
    GVariantDict fields;
    g_variant_dict_init(&fields, job->fields);
    gp_put_text(&fields, "job", "nvcc");
    gp_put_text(&fields, "source", unit);
    if (step)
        gp_put_number(&fields, step, TRUE);
    gp_put_texts(&fields, "options", gp_strings_vector(job->options));
    gp_put_texts(&fields, "host_options", gp_strings_vector(job->preprocessor));
    gp_put_number(&fields, "memory_limit", toolchain->limits.compile_bytes);
    return gp_pool_run(toolchain->pool, &fields, &toolchain->limits,
                       gp_source_label(job->run->source), error);
}

// Adds a header of the user's to `includes`, and holds it to the limits.
static gboolean add_header(const gp_toolchain *toolchain, gp_includes *includes, const char *path,
                           size_t depth, GError **error) {
    if (depth > toolchain->limits.include_depth)
        return gp_fail_at(error, PLUGIN_ERROR_LIMIT, GP_IN_FILE(path),
                          "includes nest deeper here than the depth limit of %zu",
                          toolchain->limits.include_depth);
    if (gp_includes_add(includes, path))
        return TRUE;
    g_autofree char *text = gp_read_text(path, toolchain->limits.source_bytes, error);
    return text != NULL;
}

// `includes` was read before the compile, so it shows whether a header was saved meanwhile.
static void put_headers(const gp_toolchain *toolchain, gp_includes *includes, GVariant *reply,
                        GVariantDict *fields) {
    g_autofree const char **toolkit = gp_get_texts(gp_pool_toolkit(toolchain->pool), "include");
    g_autofree const char **lines = gp_get_texts(reply, "includes");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) system = gp_strings_new();
    g_autoptr(GError) refusal = NULL;
    for (const char **line = lines; *line && !refusal; line++) {
        const size_t depth = strspn(*line, ".");
        const char *path = *line + depth + 1;
        if (!g_path_is_absolute(path)) // one of ours
            continue;
        if (!gp_is_system_header(path, toolkit))
            add_header(toolchain, includes, path, depth, &refusal);
        else if (g_hash_table_add(seen, (char *)path))
            gp_strings_add(system, "%s", path);
    }
    gp_put_failure(fields, "refusal", refusal);
    gp_put_texts(fields, "includes", lines);
    gp_put_inputs(fields, includes->inputs);
    gp_put_texts(fields, "system_headers", gp_strings_vector(system));
    gp_put_text(fields, "system_stamp", gp_system_stamp(gp_strings_vector(system)).text);
    gp_put_number(fields, "transient",
                  gp_inputs_changed(includes->inputs, toolchain->limits.source_bytes) != NULL);
}

// A header that is no regular file would block the preprocessor, or feed it for ever.
static gboolean refuse_special_files(const gp_includes *includes, GError **error) {
    GP_EACH(const gp_input, input, includes->inputs) {
        if (!*input->digest.text && g_file_test(input->path, G_FILE_TEST_EXISTS) &&
            !g_file_test(input->path, G_FILE_TEST_IS_DIR) &&
            !g_file_test(input->path, G_FILE_TEST_IS_REGULAR)) {
            g_autofree char *text = gp_read_text(input->path, includes->size_limit, error);
            return text != NULL;
        }
    }
    return TRUE;
}

GVariant *gp_run_nvcc(const gp_compile_job *job, GError **error) {
    const gp_run *run = job->run;
    g_autoptr(gp_includes) includes =
        gp_includes_read(run->source, run->toolchain->limits.source_bytes);
    if (!refuse_special_files(includes, error))
        return NULL;
    g_autofree char *directory = run->source->path ? g_path_get_dirname(run->source->path) : NULL;
    gp_strings_add(job->preprocessor, "-DGPUPLUG_RUNS_NVCC");
    if (directory) // for an include that a macro names
        gp_strings_add(job->preprocessor, "-idirafter%s", directory);
    for (guint i = 0; i < job->flags->host->len; i++)
        gp_strings_add(job->preprocessor, "%s", (const char *)job->flags->host->pdata[i]);
    if (run->recipe->compiler == GP_NVCC_RELAXED)
        gp_strings_add(job->options, "--expt-relaxed-constexpr");

    g_autofree char *unit = write_unit(job, directory);
    const gboolean qualify =
        run->recipe->compiler == GP_NVCC_RELAXED && run->recipe->qualified->len;
    g_autoptr(GVariant) first = submit(job, unit, qualify ? "preprocess" : NULL, error);
    g_autoptr(GVariant) last = first ? g_variant_ref(first) : NULL;
    g_autoptr(GBytes) preprocessed = first && qualify ? gp_get_bytes(first, "output") : NULL;
    if (preprocessed) {
        g_autofree const char **toolkit =
            gp_get_texts(gp_pool_toolkit(run->toolchain->pool), "include");
        g_autofree char *text =
            g_strndup(g_bytes_get_data(preprocessed, NULL), g_bytes_get_size(preprocessed));
        g_autofree char *qualified =
            gp_add_qualifiers(text, gp_strings_vector(run->recipe->qualified), toolkit);
        g_variant_unref(last);
        last = submit(job, qualified, "preprocessed", error);
    }
    if (!last)
        return NULL;
    GVariantDict fields;
    g_variant_dict_init(&fields, last);
    put_headers(run->toolchain, includes, first, &fields);
    return gp_message_end(&fields);
}
